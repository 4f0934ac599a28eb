//! No bytes that a framework sends make the adapter panic.

use std::net::Ipv4Addr;

use hyper::Request;
use hyper::body::Bytes;
use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;
use tokio::sync::oneshot;

use super::connection::subscribed;
use super::*;
use crate::adapters::http::{self, Arrival};
use crate::adapters::mesos::Naming;
use crate::adapters::mesos::ids::Series;
use crate::adapters::mesos::resources::{self, Format};
use crate::adapters::mesos::session::{Heard, Session};
use crate::adapters::{child, mutations};

/// Plays what a session makes of a request, and says whether that was a valid call.
fn is_valid(heard: Heard) -> bool {
    let Heard::Call(call) = heard else { return false };
    mutations::play(&call);
    !matches!(call, Call::Malformed(_))
}

#[test]
fn mutated_bodies_never_panic() {
    let lots = |refinement| {
        Json::from(resources::write(&every_kind_of_lot(), "test", Format { refinement, multi_role: true }))
    };
    let samples = [
        subscribe(json!({"failover_timeout": 1, "roles": ["a"], "capabilities": [{"type": "MULTI_ROLE"}]})),
        launch(lots(false)),
        launch(scalar("cpus", 1.into())),
        group(default_executor()),
        accept(json!({"type": "RESERVE", "id": {"value": "op"}, "reserve": {"resources": lots(true)}})),
        call(
            "ACKNOWLEDGE",
            json!({"agent_id": {"value": "a"}, "task_id": {"value": "t"}, "uuid": Series::Update.uuid(1)}),
        ),
        call("DECLINE", json!({"offer_ids": [{"value": "offer-1"}], "filters": {"refuse_seconds": 5}})),
    ];
    let is_taken = |body: &[u8]| {
        let mut session = Session::new(1, Naming::Name);
        let (id, _stream) = subscribed(&mut session);
        let mut request = Request::post("/api/v1/scheduler").header("content-type", "application/json");
        if !String::from_utf8_lossy(body).contains("SUBSCRIBE") {
            request = request.header("mesos-stream-id", id);
        }
        is_valid(session.receive(&request.body(Bytes::copy_from_slice(body)).unwrap(), oneshot::channel().0))
    };
    let samples = samples.map(|sample| sample.to_string());
    assert!(samples.iter().all(|sample| is_taken(sample.as_bytes())));
    let valid = mutations::of(&samples, 5_000).filter(|body| is_taken(body)).count();
    assert!((100..4_900).contains(&valid), "{valid}");
}

#[test]
fn mutated_http_never_panics() {
    let mut session = Session::new(1, Naming::Name);
    let ((id, _stream), body) = (subscribed(&mut session), call("REVIVE", Json::Null).to_string());
    let sample = format!(
        "POST /api/v1/scheduler HTTP/1.1\r\nHost: master\r\nContent-Type: application/json\r\nMesos-Stream-Id: {id}\r\n\
         Connection: close\r\nContent-Length: {}\r\n\r\n{body}",
        body.len()
    );
    let (mut valid, mut garbage) = (0, 0);
    child::runtime().unwrap().block_on(async {
        let (port, mut arrivals) = http::listen().unwrap();
        for bytes in mutations::of_bytes(sample.as_bytes(), 500) {
            let mut socket = TcpStream::connect((Ipv4Addr::LOCALHOST, port)).await.unwrap();
            socket.write_all(&bytes).await.unwrap();
            // The server waits for the rest of a request that is cut short.
            for _ in 0..http::TURNS_TO_READ {
                tokio::task::yield_now().await;
            }
            match arrivals.try_recv() {
                Ok(Arrival::Request(request, reply)) => {
                    valid += usize::from(is_valid(session.receive(&request, reply)))
                }
                Ok(Arrival::Garbage(_)) => garbage += 1,
                Err(_) => {}
            }
        }
    });
    assert!(valid > 10 && garbage > 10, "{valid} valid, {garbage} garbage");
}
