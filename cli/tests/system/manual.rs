//! The output that the manual shows is the real output.

use crate::rig::*;

/// A `console` block is a command after `$ outply`, and then all that it prints. Output that differs
/// from run to run does not belong in one.
#[test]
fn every_console_block_shows_what_its_command_prints() {
    let pages = std::fs::read_dir(project("docs")).unwrap().map(|item| item.unwrap().path());
    let mut compared = 0;
    for page in pages.chain([project("README.md")]) {
        if page.extension().is_none_or(|extension| extension != "md") {
            continue;
        }
        for block in std::fs::read_to_string(&page).unwrap().split("```console\n").skip(1) {
            let (command, shown) = block.split("```").next().unwrap().split_once('\n').unwrap();
            let place = Place::new();
            let printed =
                place.text(&mut place.command(command.strip_prefix("$ outply ").unwrap()));
            assert_eq!(printed, shown, "{}: {command}", page.display());
            compared += 1;
        }
    }
    assert!(compared >= 2);
}
