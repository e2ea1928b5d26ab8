//! An actor that lies is refused and counted, and training goes on.

use std::time::Duration;

use outply_actor::Actor;
use outply_proto::wire::{self, FromActor, from_actor, to_actor};
use outply_proto::{MAX_MESSAGE, Remote};
use outply_uci::{Pool, find_stockfish};
use tokio_util::sync::CancellationToken;
use tonic::Code;

use crate::rig::*;

/// Works as a real actor for one batch, and returns a group of it whose moves differ.
fn honest_group(url: &str, pool: &Pool) -> wire::Group {
    let (stop, mut found) = (CancellationToken::new(), None);
    let mut observer = |batch: &wire::Batch| {
        found = found.take().or(batch
            .groups
            .iter()
            .find(|group| group.samples[0].cp != group.samples[1].cp)
            .cloned());
        if found.is_some() {
            stop.cancel();
        }
    };
    let actor = Actor {
        name: "honest".into(),
        pool,
        device: outply_model::DeviceChoice::Cpu,
        observer: &mut observer,
    };
    actor
        .run(&Remote::new(url, None, None, stop.clone()).unwrap(), Duration::from_secs(60))
        .unwrap();
    found.unwrap()
}

#[test]
fn impossible_groups_and_oversized_messages_are_refused_and_counted() {
    let scratch = Scratch::new();
    let _learner = scratch
        .start("learner --config small.toml --run run --minutes 60 --set warm_start.fraction=0");
    let (grpc, http) = scratch.endpoints("run");
    let pool = Pool::start(&find_stockfish(None).unwrap(), 1).unwrap();
    let good = honest_group(&grpc, &pool);
    let remote = Remote::new(&grpc, None, None, Default::default()).unwrap();
    let metric = |name: &str| scratch.metric(&format!("{http}/metrics"), name).unwrap_or(0.0);
    let rejected =
        |reason: &str| metric(&format!("outply_rejections_total{{reason=\"{reason}\"}}"));

    // Weights of a known step come before each request; the batch must name that step.
    let mut weights = outply_proto::Assembler::default();
    let mut held = 0;
    let (name, engine) = ("<liar>\n".into(), pool.version().into());
    let link = remote
        .play(wire::Hello { name, engine, has_libtorch: true, ..Default::default() }, move |sent| {
            Ok(match sent.message {
                Some(to_actor::Message::Weights(chunk)) => {
                    held = weights
                        .add(&chunk)?
                        .map_or(held, |file| outply_model::ModelInfo::header(&file).unwrap().step);
                    None
                }
                Some(to_actor::Message::Request(request)) => Some((request.id, held)),
                _ => None,
            })
        })
        .unwrap();
    let send = |batch| link.send(FromActor { message: Some(from_actor::Message::Batch(batch)) });
    let answer = || {
        link.next().map(|(request, version)| wire::Batch {
            request,
            version,
            groups: vec![good.clone()],
            ..Default::default()
        })
    };

    type Lie = fn(&mut wire::Batch);
    let lies: [(&str, Lie); 10] = [
        ("number", |batch| batch.groups[0].samples[0].log_probability = f32::NAN),
        ("number", |batch| batch.groups[0].samples[0].log_probability = f32::NEG_INFINITY),
        ("number", |batch| {
            batch.groups[0].samples.iter_mut().for_each(|sample| sample.log_probability = 0.5)
        }),
        ("reward", |batch| {
            let samples = &mut batch.groups[0].samples;
            samples[1] = wire::Sample { cp: samples[1].cp, ..samples[0] };
        }),
        ("move", |batch| batch.groups[0].samples[0].r#move = 0),
        ("move", |batch| batch.groups[0].samples[0].r#move = 1 << 20),
        ("size", |batch| batch.groups[0].samples.truncate(7)),
        ("position", |batch| {
            batch.groups[0].position.as_mut().unwrap().fen = "8/8/8/8/8/8/8/8 w - - 0 1".into()
        }),
        ("version", |batch| batch.version += 1000),
        ("order", |batch| batch.groups.resize(9, batch.groups[0].clone())),
    ];
    for (reason, lie) in lies {
        let (before, mut batch) = (rejected(reason), answer().unwrap());
        lie(&mut batch);
        let groups = batch.groups.len() as f64;
        send(batch);
        eventually(reason, || (rejected(reason) == before + groups).then_some(()));
    }
    let twice = answer().unwrap();
    send(twice.clone());
    send(twice);
    eventually("only the copy to be refused", || {
        (metric("outply_rejected_groups_total") == 19.0).then_some(())
    });

    let mut huge = answer().unwrap();
    huge.groups[0].position.as_mut().unwrap().fen = "x".repeat(MAX_MESSAGE);
    send(huge);
    let refusal = eventually("the stream to end", || link.next().err());
    assert!(
        refusal.code() == Code::OutOfRange && refusal.message().contains(&MAX_MESSAGE.to_string()),
        "{refusal}"
    );
    assert_eq!(metric("outply_refusals_total{reason=\"size\"}"), 1.0);

    let _actor = scratch.start(&format!("actor --engines 1 --learner {grpc}"));
    scratch.await_step("run", 20);
    assert_eq!(metric("outply_rejected_groups_total"), 19.0, "an honest actor adds none");
}

#[test]
fn another_protocol_is_refused_with_both_numbers() {
    let scratch = Scratch::new();
    let _learner = scratch.start("learner --config small.toml --run run");
    let grpc = scratch.endpoints("run").0;
    let hello = FromActor {
        message: Some(from_actor::Message::Hello(wire::Hello {
            protocol: 99,
            ..Default::default()
        })),
    };
    let refusal = tokio::runtime::Runtime::new().unwrap().block_on(async {
        let mut client = wire::training_client::TrainingClient::connect(grpc).await.unwrap();
        client
            .play(tokio_stream::iter([hello]))
            .await
            .unwrap()
            .into_inner()
            .message()
            .await
            .unwrap_err()
    });
    assert!(
        refusal.message().contains("speaks protocol 99 and the learner speaks protocol 3"),
        "{refusal}"
    );
}
