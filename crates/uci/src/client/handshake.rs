//! Bringing an engine from a new process to ready.

use tokio_util::sync::CancellationToken;

use crate::client::error::excerpt;
use crate::client::options::Options;
use crate::client::patience::Patience;
use crate::client::process::Process;
use crate::client::spawn::Group;
use crate::{EngineCommand, EngineError};

/// Starts the process, learns its name and options, and sets the command's options.
pub(crate) fn start(
    command: &EngineCommand,
    group: Group,
    stop: &CancellationToken,
) -> Result<(Process, Options), EngineError> {
    let patience = || Patience::new(command.timeouts.handshake, stop);
    let unfinished = |error, process: &Process| match error {
        EngineError::Interrupted => error,
        _ => EngineError::Handshake(Box::new(process.with_complaint(error))),
    };
    let mut process = Process::start(command, group)?;
    let options =
        identify(&mut process, patience()).map_err(|error| unfinished(error, &process))?;
    for (name, value) in &command.options {
        let line = options.command(name, value).map_err(|reason| EngineError::Option {
            engine: process.name.clone(),
            name: name.clone(),
            reason,
        })?;
        process.send(&line);
    }
    synchronise(&mut process, patience()).map_err(|error| unfinished(error, &process))?;
    Ok((process, options))
}

fn identify(process: &mut Process, mut patience: Patience) -> Result<Options, EngineError> {
    let mut options = Options::default();
    process.send("uci\n");
    loop {
        let line = process.line(&mut patience)?;
        let mut words = line.split_whitespace();
        match (words.next(), words.next()) {
            (Some("uciok"), _) => return Ok(options),
            (Some("option"), _) => options.declare(&line),
            (Some("id"), Some("name")) => {
                let name = excerpt(&words.collect::<Vec<_>>().join(" "));
                if !name.is_empty() {
                    process.name = name;
                }
            }
            _ => {}
        }
    }
}

/// Waits until the engine has dealt with all its input, and discards all its output so far.
pub(crate) fn synchronise(
    process: &mut Process,
    mut patience: Patience,
) -> Result<(), EngineError> {
    process.send("isready\n");
    loop {
        let line = process.line(&mut patience)?;
        match line.trim().split_once(' ').unwrap_or((line.trim(), "")) {
            ("readyok", "") => return Ok(()),
            // lc0 says so when it cannot load its network or set an option, and then answers as if all were well.
            ("error", why) => {
                let fault = format!("reported {:?}", excerpt(why));
                return Err(process.fault(fault));
            }
            _ => {}
        }
    }
}
