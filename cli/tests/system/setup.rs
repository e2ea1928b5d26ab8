//! `scripts/setup.sh`.

use crate::rig::*;

#[test]
#[ignore = "needs PyPI, and Python 3.10 or 3.11 for pips so old"]
fn it_works_with_the_pip_of_ubuntu_22_04_and_of_debian_12() {
    for pip in ["22.0.2", "23.0.1"] {
        let (scratch, line) = (Scratch::new(), format!("{} {pip}", project("scripts").display()));
        scratch.text(&mut scratch.python("check_setup.py", &line));
    }
}
