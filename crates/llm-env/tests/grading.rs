//! Accuracy against Lichess's published values, and replies as models write them.

use outply_chess::{Game, uci};
use outply_llm_env::{Illegal, MAX_REPLY, accuracy, harmonic_mean, read_reply};

#[test]
fn accuracy_and_its_mean_equal_lichesss() {
    for (before, after, expected) in [
        (15, -35, 82.2814),
        (0, -100, 67.2397),
        (100, -200, 30.0562),
        (300, -300, 9.4137),
        (900, 600, 75.9673),
        (10_000, 0, 10.8474),
        (-20, 50, 100.0),
    ] {
        assert!((accuracy(before, after) - expected).abs() < 1e-4, "{before} to {after}");
    }
    assert!((harmonic_mean(&[100.0, 100.0, 100.0, 0.0]) - 3.8835).abs() < 1e-4);
    assert!((harmonic_mean(&[100.0, 80.0, 50.0]) - 70.5882).abs() < 1e-4);
}

/// White can castle both ways, promote on b8 or a8, take on c4 with a pawn or a bishop, and put either
/// knight on d4.
fn read(reply: &str) -> Result<String, Illegal> {
    read_reply(&Game::from_fen("r3k3/1P6/8/5N2/2p5/1P3N2/4B1PP/R3K2R w KQ - 0 1").unwrap(), reply)
        .map(uci)
}

#[test]
fn a_clear_reply_is_read_in_any_style() {
    for (expected, replies) in [
        (
            "f3e5",
            &[
                "Ne5",
                "f3e5",
                "F3E5",
                "ne5",
                "Nf3-e5",
                "f3-e5",
                "Ne5!?",
                "23. Ne5",
                "1...Ne5",
                "♘e5",
                "Nxe5",
                "**Ne5**",
                "`f3e5`",
                "<move>Ne5</move>",
                "<MOVE> f3e5\n</MOVE>",
                "<answer>**Ne5**</answer>",
                "\\boxed{\\text{Ne5}}",
                "{\"move\": \"f3e5\"}",
                "<think>h4 or Bxc4 or <move>g3</move></think>Ne5",
                "Bxc4 is tempting, and so is h4.\n\nNe5",
                "Both h4 and g4 are slow. My move: Ne5, which attacks c4.",
                "Maybe I play h4? No. **Final answer:** Ne5",
                "Bxc4 is possible, but I'll play **Ne5** instead.",
                "I move my knight to e5.",
                "knight from f3 to e5",
                "Ne5 puts the knight on e5, where it attacks c4 and controls g4, d7 and f7.",
                "Between <move> and </move>, as asked: <move>Ne5</move>",
                "<move>Ne5</move> that is, <move>f3e5</move>",
            ][..],
        ),
        (
            "e1g1",
            &["O-O", "0-0", "o-o", "e1g1", "e1h1", "I castle kingside.", "king from e1 to g1"],
        ),
        ("e1c1", &["O-O-O", "I play 0-0-0."]),
        ("b7a8q", &["pawn b7 to a8=Q", "bxa8=Q+", "bxa8Q", "b7a8q", "b7xa8=Q"]),
        ("b7b8n", &["b8=N", "b7b8n", "b8=♘", "b8♘", "promote to knight b8=N"]),
        ("b3c4", &["bxc4", "pawn takes c4"]),
        (
            "e2c4",
            &[
                "Bxc4",
                "bishop takes c4",
                "Bishop takes the pawn on c4",
                "I take on c4 with my bishop.",
            ],
        ),
        ("f5d4", &["N5d4"]),
        ("h2h4", &["h4", "I think h4 is best.", "Pawn to h4"]),
    ] {
        for reply in replies {
            assert_eq!(read(reply).as_deref(), Ok(expected), "{reply:?}");
        }
    }
}

#[test]
fn a_piece_that_is_named_in_any_way_is_the_only_one_that_may_move() {
    let read = |reply: &str| read_reply(&Game::new(), reply).map(uci);
    let wrapped = |words: &str| {
        ["{}", "<move>{}</move>", "Move: {}", "Not e4 this time.\nFinal answer: {}", "\\boxed{{}}"]
            .map(|form| form.replace("{}", words))
    };
    for words in [
        "Knight f3",
        "knight F3",
        "♘ f3",
        "♞\u{fe0f}f3",
        "**N**f3",
        "\\mathbf{N}f3",
        "N f3",
        "𝐍f3",
        "Ｎｆ３",
        "Kt-f3",
        "N to f3",
        "knight moves to f3",
        "knight on g1 to f3",
        "Knight g1-f3",
        "Springer f3",
        "конь f3",
        "马f3",
        "f3 with my knight",
        "f3 (knight)",
        "f3 (N)",
        "Knight — f3",
        "Knight to square f3",
        "f3 (the knight)",
        "f3 (knight from g1)",
        "f3 with my g1 knight",
        "Ng f3",
        "Springer nach f3",
        "cavalier en f3",
        "caballo a f3",
        "конь на f3",
        "马跳到f3",
        "ナイトをf3へ",
        "🐴 f3",
    ] {
        for reply in wrapped(words) {
            assert_eq!(read(&reply).as_deref(), Ok("g1f3"), "{reply:?}");
        }
    }
    for words in [
        "Кf3",
        "К f3",
        "Sf3",
        "Cf3",
        "Bishop f3",
        "bishop from g1 to f3",
        "queen e2e4",
        "pawn g1f3",
        "♙ g1f3",
        "♖ e4",
        "e4 with the rook",
    ] {
        for reply in wrapped(words) {
            assert_eq!(read(&reply), Err(Illegal::NotLegal), "{reply:?}");
        }
    }
    for reply in [
        "<move>Knight: f3</move>",
        "<move>f3, knight</move>",
        "I develop my knight, so: f3",
        "Piece: knight\nMove: f3",
        r#"{"piece": "knight", "move": "f3"}"#,
        "<move>the knight leaps, f3</move>",
        "Final answer: knight (f3)",
        "Move: Knight: f3",
        "Best move: Knight, f3",
        "I choose the knight: f3",
        r#"{"move": "f3", "piece": "N"}"#,
        "Move: f3\nPiece: knight",
        "f3 with the knight on g1",
        "<move>f3</move> (knight)",
        "N: f3",
        "(N) f3",
    ] {
        assert_ne!(read(reply).as_deref(), Ok("f2f3"), "{reply:?}");
    }
    for reply in [
        "e4 (King's Pawn Opening)",
        "King's pawn e4",
        "e4 with the king's pawn",
        "I play e4, which frees my bishop and queen.",
        "To free my bishop: e4",
        "I develop my knight later, and first play e4",
        "Option B: e4",
        "我走e4",
        "Мой ход e4",
        "♙e4",
        "I am thinking e4",
        "然后 e4",
        "Peón de rey e4",
        r#"{"best_move": "e2e4", "alternatives": ["d2d4"]}"#,
    ] {
        assert_eq!(read(reply).as_deref(), Ok("e2e4"), "{reply:?}");
    }
}

#[test]
fn a_phrase_that_no_rule_knows_is_never_played_as_another_pieces_move() {
    let start = Game::new().fen();
    let mut replies = Vec::new();
    for piece in ["Knight", "my knight", "♘", "Springer", "конь", "<b>knight</b>"] {
        for link in [
            " => ",
            " ⇒ ",
            " @ ",
            " | ",
            "\n",
            "... ",
            "\u{200b}",
            " (N) ",
            " move: ",
            " should go to ",
            " zieht über ",
        ] {
            for square in ["f3", "**f3**", "<move>f3</move>", "\\boxed{f3}", "\"f3\""] {
                replies.push(format!("{piece}{link}{square}"));
            }
        }
        replies.extend(["", ": ", " - "].map(|link| format!("I play **f3**{link}{piece}.")));
        for link in [" with ", ", moving ", " mit dem "] {
            for end in
                ["", ".", " to control the centre.", " and then castle", " because it develops"]
            {
                replies.push(format!("I play **f3**{link}{piece}{end}"));
            }
        }
    }
    let mut cases: Vec<_> = replies.iter().map(|reply| (&*start, &**reply, "f2f3")).collect();
    cases.extend(
        [
            "I move my knight.\n\nf3",
            "With my knight I play f3",
            "The best square for my knight is **f3**",
            "To control e5, I develop my knight over to **f3**",
            "f3 with the king's knight",
            "I play **f3** by moving my king's knight.",
            "Move: f3 (Nf3)",
            "<code>N</code>f3",
            "\\boxed{N\\;f3}",
            "<piece>knight</piece><move>f3</move>",
            r#"{"piece": "n", "why": "It is the natural way to develop, and it eyes e5", "move": "f3"}"#,
            r#"{"piece_type": "white knight", "why": "Development. Safety.", "move": "f3"}"#,
            "\\boxed{N \\rightarrow f3}",
            "白马走f3",
        ]
        .map(|reply| (&*start, reply, "f2f3")),
    );
    let open = "rnbqkbnr/ppp2ppp/8/3pp3/2P1P3/5N2/PP1P1PPP/RNBQKB1R w KQkq - 0 4";
    let black = "rnbqkbnr/pppppppp/8/8/4P3/8/PPPP1PPP/RNBQKBNR b KQkq - 0 1";
    let both_take = "rnbqkbnr/ppp1pppp/8/3p4/4P3/2N5/PPPP1PPP/R1BQKBNR w KQkq - 0 3";
    cases.extend([
        (both_take, "I take with my knight: exd5", "e4d5"),
        (both_take, "I capture using the knight, **exd5**", "e4d5"),
        (open, "I play **d3** with my light-squared bishop.", "d2d3"),
        (open, "cxd5 with my knight", "c4d5"),
        (open, "exd5 (bishop)", "e4d5"),
        (open, "The knight moves from d2 to d4", "d2d4"),
        (open, "Bishop to Nc3", "b1c3"),
        (open, "Queen takes Nxe5", "f3e5"),
        (open, "f3e5 with my pawn", "f3e5"),
        (open, "f3g5 (pawn)", "f3g5"),
        (open, "<move>B: d3</move>", "d2d3"),
        (black, "Knight ...f6", "f7f6"),
        (black, "I respond with my knight: 1...f6", "f7f6"),
    ]);
    cases.retain(|&(fen, reply, wrong)| {
        read_reply(&Game::from_fen(fen).unwrap(), reply).map(uci).as_deref() == Ok(wrong)
    });
    assert!(cases.is_empty(), "{cases:#?}");
}

#[test]
fn a_piece_that_is_only_talked_about_does_not_take_a_pawns_move() {
    // A knight or a bishop could go to each of these squares too.
    let game =
        Game::from_fen("r1bqkbnr/pppp1ppp/2n5/4p3/4P3/5N2/PPPP1PPP/RNBQKB1R w KQkq - 2 3").unwrap();
    for (reply, expected) in [
        ("Final answer: d4 with my knight supporting it", "d2d4"),
        ("<move>d4 with knight support</move>", "d2d4"),
        ("Move: d3 with the bishop free to develop", "d2d3"),
        ("Plan: develop the bishop\n<move>d3</move>", "d2d3"),
        ("Opening a line to develop my bishop: <move>d3</move>", "d2d3"),
        (r#"{"reason": "Develop the bishop", "move": "d3"}"#, "d2d3"),
        ("Plan: develop the knight\nMove: c3", "c2c3"),
        ("My bishop is blocked, so I play d3", "d2d3"),
        ("I play d4, attacking the e5 pawn and eyeing the c6 knight.", "d2d4"),
        ("I play d4, the knight can retake.", "d2d4"),
        ("Piece: pawn\nMove: d4", "d2d4"),
        ("That is good for my knight.\n<move>d4</move>", "d2d4"),
        ("- Bishop on f1\n- Knight on f3\n\nMove: d4", "d2d4"),
        ("R N B Q K B . R\n<move>d3</move>", "d2d3"),
        ("<move>d4</move>\nMy knight and queen are behind it.", "d2d4"),
        ("**d3** opens a diagonal for the bishop.", "d2d3"),
        ("I play c4 (a Queen's Gambit idea)", "c2c4"),
        ("I need to develop my light-squared bishop, so I play **d3**.", "d2d3"),
        ("With my king safe and my knight developed, I'll play **d4**.", "d2d4"),
        ("I play **d4**, putting pressure on Black's knight and centre.", "d2d4"),
        ("I'll play **d3** to develop my bishop and castle quickly.", "d2d3"),
        ("I play **d4** with pressure on the knight.", "d2d4"),
        ("I play **d3** with the aim of developing my bishop.", "d2d3"),
        ("Je joue **d3** pour libérer le fou.", "d2d3"),
        ("To develop my bishop I push the pawn: <move>d3</move>", "d2d3"),
        ("**Develop the bishop.** <move>d3</move>", "d2d3"),
        (r#"{"why": "Develops my bishop", "move": "d3"}"#, "d2d3"),
        ("Black moves the knight.\n<move>d4</move>", "d2d4"),
        ("My knight is the best piece.\n\n<move>Bb5</move>", "f1b5"),
        ("Bishop's pawn c4", "c2c4"),
        ("Option B: c4", "c2c4"),
        ("Bc4, the Italian with two knights", "f1c4"),
        ("Harass the knight with Bb5", "f1b5"),
        ("I take the pawn: Nxe5", "f3e5"),
        ("Nxe5 (pawn)", "f3e5"),
        ("With my knight on f3, I play h3", "h2h3"),
        ("With the knight behind it: <move>d2d4</move>", "d2d4"),
    ] {
        assert_eq!(read_reply(&game, reply).map(uci).as_deref(), Ok(expected), "{reply:?}");
    }
}

#[test]
fn an_unclear_reply_is_not_guessed() {
    for (expected, replies) in [
        (
            Illegal::Ambiguous,
            &[
                "Nd4",
                "Ne5 or h4",
                "I play Ne5 or h4.",
                "Move: Ne5/Ng5",
                "**Ne5** and **h4** are good",
                "Ne5\nh4\ng3",
                "<move>Ne5</move> or <move>h4</move>",
                "I play Ne5.\nIf Black takes, I will play h4.",
                "<move>Qh5 Rb7 Ne5</move>",
                "Qh5, Nc3, Ne5, e4",
            ][..],
        ),
        (Illegal::NotLegal, &["Qh5", "<move>e2e4</move>", "b8", "Ne5 is good. <move>Ke3</move>"]),
        (
            Illegal::NoMove,
            &[
                "",
                "I resign.",
                "<think>Ne5",
                "<|channel|>analysis<|message|><move>Ne5</move>",
                "0000",
                "--",
                "The pawn on c4 is weak.",
                "日本語",
            ],
        ),
        (Illegal::TooLong, &[&*format!("Ne5{}", " ".repeat(MAX_REPLY))]),
    ] {
        for reply in replies {
            assert_eq!(read(reply), Err(expected), "{:?}", &reply[..reply.len().min(90)]);
        }
    }
}

#[test]
fn a_revised_answer_is_taken_at_its_last_word_even_if_only_the_first_is_legal() {
    for reply in [
        "A first thought is <move>h4</move>. That drops a pawn, so:\n<move>Ne5</move>",
        "<move>h4</move><move>Ne5</move>",
        "<move>h4</move> Hm. Final answer: Ne5",
        "Final answer: h4. Wait, that hangs. Final answer: Ne5",
        "I play h4. Actually, I play Ne5.",
        "<move>h4</move> Wait, that hangs. I play Ne5.",
        "Final answer: h4. Actually, no:\nNe5",
        "I play h4. Wait, actually **Ne5**.",
        "I play h4. That hangs, so I play Ne5 instead.",
        "<move>Ne5</move> Next I will play h4.",
        "<move>Ne5</move> Actually, if Black takes, I will play h4.",
        "<move>Ne5</move> is my final answer. h4 would lose.",
        "I play Ne5 rather than h4. If Black takes, I will play g3.",
        "**Ne5 instead of h4**",
        "Here is my thought process: the knight is strong. <move>Ne5</move>",
    ] {
        assert_eq!(read(reply).as_deref(), Ok("f3e5"), "{reply:?}");
    }
    assert_eq!(read("<move>Ne5</move> No: <move>Qh5</move>"), Err(Illegal::NotLegal));
}

#[test]
fn reasoning_is_passed_over_in_every_common_wrapping() {
    for (open, close) in [
        ("[THINK]", "[/THINK]"),
        ("", "</think>"),
        ("<seed:think>", "</seed:think>"),
        ("<thought>", "</thought>"),
        ("◁think▷", "◁/think▷"),
        ("<|begin_of_thought|>", "<|end_of_thought|>"),
        ("<|START_THINKING|>", "<|END_THINKING|><|START_RESPONSE|>"),
        ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
        ("analysis", "assistantfinal"),
        ("<|channel>thought\n", "<channel|>"),
    ] {
        assert_eq!(
            read(&format!("{open}Maybe <move>h4</move>? No.{close}Ne5")).as_deref(),
            Ok("f3e5"),
            "{open}"
        );
    }
    assert_eq!(read("Ne5 <reflection>Or <move>h4</move>?</reflection>").as_deref(), Ok("f3e5"));
}
