//! One small, sound file of each kind, with three records.

pub const PGN: &str = r#"[Event "First"]
[Result "1-0"]

1. e4 {best by test} e5 (1... c5 2. Nf3) 2. Bc4 Nc6
3. Qh5 Nf6?? $4 4. Qxf7# 1-0

[Event "Second"]
[Result "*"]
[FEN "4k3/P7/8/8/8/8/8/4K2R w K - 0 1"]

1. O-O Kd7 2. a8=Q *

[Event "Third"]
[Result "1/2-1/2"]

1. d4 d5 1/2-1/2
"#;

pub const EPD: &str = r#"4k3/8/8/8/3pP3/8/8/4K3 b - e3 bm dxe3; id "first";
4k3/P7/8/8/8/8/8/4K2R w K - 3 40
6k1/5ppp/8/8/8/8/8/R3K3 w Q -
"#;

pub const PUZZLES: &str = "\
PuzzleId,FEN,Moves,Rating,RatingDeviation,Popularity,NbPlays,Themes,GameUrl,OpeningTags
one,7k/5ppp/8/8/8/8/8/R3K3 b - - 0 1,h8g8 a1a8,600,80,90,10,mate mateIn1,,
two,3r3k/6pp/8/8/8/8/4R3/K3R3 b - - 0 1,d8c8 e2e8 c8e8 e1e8,1250,80,90,10,mateIn2,,
three,7k/8/8/8/8/8/K6p/8 w - - 0 1,a2a3 h2h1q,2100,80,90,10,promotion,,
";

pub const EVALUATIONS: &str = r#"{"fen":"4k3/8/8/8/8/8/8/4K2R w K -","evals":[{"pvs":[{"cp":500,"line":"h1h7"}],"knodes":1,"depth":9},{"pvs":[{"mate":12,"line":"e1h1 e8e7"},{"cp":700,"line":"h1h2"}],"knodes":5,"depth":30}]}
{"fen":"4k3/8/8/8/8/8/4P3/4K3 b - -","evals":[{"pvs":[{"cp":40,"line":"e8e7 e1d2"}],"knodes":1,"depth":20}]}
{"fen":"r3k3/8/8/8/8/8/8/4K3 b - -","evals":[{"pvs":[{"mate":-9,"line":"a8a2"}],"knodes":1,"depth":20}]}
"#;

pub const OPENINGS: &str = "\
eco\tname\tpgn
B20\tSicilian Defense\t1. e4 c5
C60\tRuy Lopez\t1. e4 e5 2. Nf3 Nc6 3. Bb5
D06\tQueen's Gambit\t1. d4 d5 2. c4
";

/// Each sample with its usual suffix.
pub const ALL: [(&str, &str); 5] =
    [(".pgn", PGN), (".epd", EPD), (".csv", PUZZLES), (".jsonl", EVALUATIONS), (".tsv", OPENINGS)];
