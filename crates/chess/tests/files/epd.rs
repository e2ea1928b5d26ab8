use crate::read;
use crate::samples::EPD;

const BOARD: &str = "4k3/8/8/8/8/8/8/R3K3";

#[test]
fn epd_records_and_fens_may_share_a_file() {
    let expected = [
        "4k3/8/8/8/3pP3/8/8/4K3 b - e3 0 1",
        "4k3/P7/8/8/8/8/8/4K2R w K - 3 40",
        "6k1/5ppp/8/8/8/8/8/R3K3 w Q - 0 1",
    ];
    assert_eq!(read(".epd", EPD).clean().fens(), expected);
}

#[test]
fn clocks_come_from_fields_or_operations_but_not_from_comments() {
    for (rest, clocks) in [
        (" 7 30", "7 30"),
        (" 7 30; 1-0", "7 30"),
        (" 7 30,0.25,label", "7 30"),
        (" hmvc 7; fmvn 30;", "7 30"),
        (" c0 \"hmvc 9\"; fmvn 30;", "0 30"),
        (" # hmvc 9", "0 1"),
        (" ;D1 16 ;D2 71", "0 1"),
    ] {
        let fens = read(".epd", format!("{BOARD} w Q -{rest}")).clean().fens();
        assert_eq!(fens, [format!("{BOARD} w Q - {clocks}")], "{rest}");
    }
}

#[test]
fn bad_positions_are_skipped_with_their_line_and_cause() {
    let text = format!("{BOARD} w K -\n# note\n{BOARD} w\n{BOARD} w - - 3+3 0 1\n{BOARD} b - -\n");
    let causes = [(1, "no rook on h1"), (3, "is not a position"), (4, "variant")];
    assert_eq!(read(".epd", text).skipping(&causes).fens(), [format!("{BOARD} b - - 0 1")]);
}
