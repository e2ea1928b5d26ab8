//! The gallery for people to read.

use std::fmt;

use super::Gallery;
use super::audit::{Audit, ExampleMove};

fn verdict(own: &Audit, sound: &Audit) -> String {
    if own.distorted == 0.0 {
        return "the distortion vanishes under group normalisation on these groups".into();
    }
    let share = |share: f64| format!("{:.1}%", 100.0 * share);
    let (gap, heaviest) = (own.top_gap / sound.top_gap, own.heaviest_share / sound.heaviest_share);
    let findings = [
        Some(format!("changes the advantages of {} of groups", share(own.distorted))),
        (own.inversions > 0)
            .then(|| format!("puts {} pairs of moves in the wrong order", own.inversions)),
        (!(0.8..1.25).contains(&gap))
            .then(|| format!("makes the gap between the top two {gap:.2} times as wide")),
        (heaviest > 1.5)
            .then(|| format!("gives 1% of groups {} of the signal", share(own.heaviest_share))),
        (own.distorted_with_std == 0.0).then(|| "vanishes with grpo.scale = \"std\"".into()),
    ];
    findings.into_iter().flatten().collect::<Vec<_>>().join("; ")
}

impl fmt::Display for Gallery {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "Advantages in {} groups that are not flat.\n", self.groups)?;
        writeln!(
            f,
            "Reward          Top gap  Worst's share  Inversions  Groups changed  With std  Heaviest 1%"
        )?;
        for each in &self.rewards {
            let Audit { name, top_gap, inversions, .. } = each;
            let [worst, changed, with_std, heaviest] =
                [each.worst_share, each.distorted, each.distorted_with_std, each.heaviest_share]
                    .map(|share| 100.0 * share);
            writeln!(
                f,
                "{name:<15}{top_gap:>8.3}{worst:>14.1}%{inversions:>12}{changed:>15.1}%{with_std:>9.1}%{heaviest:>12.1}%"
            )?;
        }
        for each in &self.rewards[1..] {
            writeln!(f, "\n{}: {}.", each.name, verdict(each, &self.rewards[0]))?;
            let Some(example) = each.example.as_ref().filter(|_| each.distorted > 0.0) else {
                continue;
            };
            writeln!(
                f,
                "  {}\n  {:<18}{:>8}{:>9}{:>9}",
                example.fen, "move", "cp", "sound A", "this A"
            )?;
            for ExampleMove { uci, cp, repeats, count, sound_advantage, advantage } in
                &example.moves
            {
                let mark = if *repeats { " repeats" } else { "" };
                let name = format!("{} x{count}{mark}", uci.as_deref().unwrap_or("illegal"));
                let cp = cp.map_or(String::new(), |cp| format!("{cp:+}"));
                writeln!(f, "  {name:<18}{cp:>8}{sound_advantage:>+9.2}{advantage:>+9.2}")?;
            }
        }
        Ok(())
    }
}
