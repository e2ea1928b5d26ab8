//! What all kinds share: names, line ends, encodings and compression.

use std::io::Write;

use flate2::write::GzEncoder;

use crate::samples::{ALL, EPD, PGN};
use crate::{read, refusal};

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Default::default());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

fn zstd(text: &str) -> Vec<u8> {
    zstd::encode_all(text.as_bytes(), 0).unwrap()
}

#[test]
fn every_kind_reads_the_same_however_it_was_saved_and_named() {
    for (suffix, text) in ALL {
        let expected = read(suffix, text).clean().contents();
        assert_eq!(expected.len(), 3);
        let (head, tail) = text.split_at(text.len() / 2);
        let versions: [(&str, Vec<u8>); 11] = [
            ("CRLF", text.replace('\n', "\r\n").into()),
            ("CR", text.replace('\n', "\r").into()),
            ("BOM", format!("\u{feff}{text}").into()),
            ("empty lines", format!("\n{}", text.replace('\n', "\n \n")).into()),
            ("no last line end", text.trim_end().into()),
            ("a comment", format!("# exported today\n{text}").into()),
            ("gzip", gzip(text)),
            ("joined gzip", [gzip(head), gzip(tail)].concat()),
            ("zstd", zstd(text)),
            ("joined zstd", [zstd(head), zstd(tail)].concat()),
            ("pzstd", [b"\x50\x2a\x4d\x18\x04\0\0\0size".to_vec(), zstd(text)].concat()),
        ];
        for (version, bytes) in versions {
            for name in [suffix, ".txt", ".epd"] {
                let contents = read(name, &bytes).clean().contents();
                assert_eq!(contents, expected, "{suffix} with {version}, named {name}");
            }
        }
    }
}

#[test]
fn a_title_costs_no_record() {
    for (suffix, text) in ALL {
        let titled = read(suffix, format!("Club night, March\n\n{text}"));
        assert_eq!(titled.contents(), read(suffix, text).contents(), "{suffix}");
        assert!(titled.problems.iter().all(|problem| problem.line == 1), "{suffix}");
    }
}

#[test]
fn two_files_joined_read_as_both() {
    for (suffix, text) in ALL {
        let joined = read(suffix, format!("\u{feff}{text}").repeat(2)).clean().contents();
        let one = read(suffix, text).contents();
        assert_eq!(joined, [one.clone(), one].concat(), "{suffix}");
    }
}

#[test]
fn line_numbers_are_the_same_for_every_line_end() {
    for end in ["\n", "\r\n", "\r"] {
        // Long enough for a CRLF to straddle two reads.
        let text = format!("{EPD}{}nonsense\n", "#\n".repeat(70_000)).replace('\n', end);
        read(".epd", text).skipping(&[(70_004, "\"nonsense\" is not a position")]);
    }
}

#[test]
fn a_download_that_stopped_early_is_read_up_to_the_cut() {
    let text = PGN.repeat(2000);
    for whole in [gzip(&text), zstd(&text)] {
        let reading = read(".pgn", &whole[..whole.len() * 9 / 10]);
        assert!((1000..6000).contains(&reading.records.len()));
        assert_eq!(reading.skipped, 1);
        assert!(reading.problems[0].reason.contains("cut off"), "{}", reading.problems[0]);
        assert!(reading.records.iter().all(|game| [7, 3, 2].contains(&game.plies())));
    }
}

#[test]
fn a_wrong_checksum_is_an_error() {
    let mut bytes = gzip(PGN);
    let checksum = bytes.len() - 8;
    bytes[checksum] ^= 1;
    assert!(refusal(".pgn.gz", bytes).contains("checksum"));
}

#[test]
fn files_that_are_not_chess_text_are_refused_by_name() {
    for (suffix, bytes, cause) in [
        (".pgn", &b""[..], "the file is empty"),
        (".csv", b"\xef\xbb\xbf\r\n\r\n", "the file is empty"),
        (".csv", b"PK\x03\x04\x14\0", "zip archive or a workbook"),
        (".pgn.bz2", b"BZh91AY&SY", "bzip2"),
        (".pgn.bz2", b"BZh11AY&SY", "bzip2"),
        (".pgn.xz", b"\xfd7zXZ\0\0", "xz"),
        (".txt", b"milk\neggs\n", "not PGN, EPD or FEN"),
    ] {
        let message = refusal(suffix, bytes);
        assert!(message.contains(cause) && message.contains(suffix), "{message}");
    }
}
