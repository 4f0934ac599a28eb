//! The master's side of the connection: the subscription's stream, and the status of each request.

use std::time::Duration;

use http_body_util::{Either, Full};
use hyper::body::Bytes;
use hyper::header::{ACCEPT, ALLOW, CONTENT_TYPE, HeaderName, HeaderValue, LOCATION};
use hyper::{Method, Request, Response, StatusCode};
use serde_json::{Value as Json, json};
use tokio::sync::mpsc;

use super::Naming;
use super::calls::{self, Body, Meaning, Terms};
use super::events::{self, Audience};
use super::resources::Format;
use super::wire::Encoding;
use crate::adapters::http::{Answer, Records, Reply};
use crate::model::{Call, Event, Name, Subscription};

const STREAM_ID: HeaderName = HeaderName::from_static("mesos-stream-id");
const JSON: HeaderValue = HeaderValue::from_static("application/json");

/// What a request comes to.
#[derive(Debug, PartialEq)]
pub(super) enum Heard {
    Call(Call),
    Probe(u64),
    /// Something for the report to mention.
    Remark(String),
    Nothing,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum SessionState {
    /// It is to subscribe.
    Expected,
    /// Its SUBSCRIBE has gone to the cluster.
    Applying,
    Subscribed,
    /// It has called TEARDOWN.
    Leaving,
    /// The master cannot be reached, so a SUBSCRIBE waits.
    CutOff,
    /// It has been sent an ERROR.
    Rejected,
}

pub(super) struct Session {
    pub state: SessionState,
    naming: Naming,
    audience: Audience,
    stream: Option<mpsc::UnboundedSender<Bytes>>,
    /// What it has subscribed with, and the encoding of its stream.
    subscription: Option<(Terms, Encoding)>,
    streams_made: u64,
    /// A SUBSCRIBE that the cluster has not answered.
    applicant: Option<(Reply, Terms, Encoding)>,
    postponed: Option<Call>,
    /// The answer to the last call, which is kept until the cluster has applied that call.
    withheld: Option<(Reply, Answer)>,
}

fn plain(status: StatusCode, text: impl Into<Bytes>) -> Answer {
    let mut answer = Response::new(Either::Left(Full::new(text.into())));
    *answer.status_mut() = status;
    answer
}

fn with_header(mut answer: Answer, name: HeaderName, value: impl TryInto<HeaderValue>) -> Answer {
    answer.headers_mut().extend(value.try_into().ok().map(|value| (name, value)));
    answer
}

/// A refusal that is the framework's own fault.
fn fault(status: StatusCode, cause: impl Into<String>) -> (Answer, Heard) {
    let cause = cause.into();
    let heard = Heard::Call(Call::Malformed(format!("the master answered {status}: {cause}")));
    (plain(status, cause), heard)
}

/// A refusal that a correct framework can meet.
fn race(status: StatusCode, cause: &'static str) -> (Answer, Heard) {
    (plain(status, cause), Heard::Remark(format!("a call got {status}: {cause}")))
}

fn open_stream(encoding: Encoding) -> (mpsc::UnboundedSender<Bytes>, Answer) {
    let (stream, records) = mpsc::unbounded_channel();
    (stream, with_header(Response::new(Either::Right(Records(records))), CONTENT_TYPE, encoding.media_type()))
}

/// The answer to a SUBSCRIBE that is well formed and refused.
fn rejection(cause: &str, encoding: Encoding) -> Answer {
    let (stream, answer) = open_stream(encoding);
    let _ = stream.send(events::record(&events::error(cause), encoding).into());
    answer
}

impl Session {
    pub(super) fn new(port: u16, naming: Naming) -> Self {
        Self {
            state: SessionState::Expected,
            naming,
            audience: Audience { framework: Name::default(), format: Format::default(), port, operations: 0 },
            stream: None,
            subscription: None,
            streams_made: 0,
            applicant: None,
            postponed: None,
            withheld: None,
        }
    }

    pub(super) fn receive(&mut self, request: &Request<Bytes>, reply: Reply) -> Heard {
        self.release_answer();
        let path = request.uri().path();
        let (answer, heard) = match path.strip_prefix("/master").unwrap_or(path) {
            "/api/v1/scheduler" => match self.read(request) {
                Ok(Body::Subscribe { framework, terms }) => match (check_subscription(request), terms) {
                    (Err(refusal), _) => *refusal,
                    (Ok(encoding), Err(cause)) => (rejection(&cause, encoding), Heard::Call(Call::Malformed(cause))),
                    (Ok(encoding), Ok(terms)) => {
                        let profile = terms.profile.clone();
                        self.applicant = Some((reply, terms, encoding));
                        return self.apply(Call::Subscribe(Box::new(Subscription { framework, profile })));
                    }
                },
                Ok(Body::Other { framework, meaning }) => self.call(request, &framework, meaning),
                Err(refusal) => *refusal,
            },
            other => self.page(other),
        };
        self.withheld = Some((reply, answer));
        heard
    }

    pub(super) fn release_answer(&mut self) {
        if let Some((reply, answer)) = self.withheld.take() {
            // The framework need not wait for an answer.
            let _ = reply.send(answer);
        }
    }

    fn page(&self, path: &str) -> (Answer, Heard) {
        let answer = match path {
            "/version" => {
                with_header(plain(StatusCode::OK, json!({"version": events::VERSION}).to_string()), CONTENT_TYPE, JSON)
            }
            "/health" => plain(StatusCode::OK, ""),
            "/redirect" => {
                let here = format!("//127.0.0.1:{}", self.audience.port);
                with_header(plain(StatusCode::TEMPORARY_REDIRECT, ""), LOCATION, here)
            }
            _ => return (plain(StatusCode::NOT_FOUND, ""), Heard::Remark(format!("the mock master has no {path}"))),
        };
        (answer, Heard::Nothing)
    }

    fn read(&self, request: &Request<Bytes>) -> Result<Body, Box<(Answer, Heard)>> {
        let named = |kind: &HeaderValue| Encoding::ALL.into_iter().find(|encoding| kind == encoding.media_type());
        Err(Box::new(match request.headers().get(CONTENT_TYPE).map(|kind| named(kind).ok_or(kind)) {
            _ if request.method() != Method::POST => {
                let (answer, heard) = fault(StatusCode::METHOD_NOT_ALLOWED, "a call is a POST");
                (with_header(answer, ALLOW, "POST"), heard)
            }
            None => fault(StatusCode::BAD_REQUEST, "the request has no Content-Type"),
            Some(Ok(encoding)) => match calls::read(request.body(), encoding, self.naming) {
                Ok(body) => return Ok(body),
                Err(cause) => fault(StatusCode::BAD_REQUEST, cause),
            },
            Some(Err(kind)) => fault(
                StatusCode::UNSUPPORTED_MEDIA_TYPE,
                format!("the Content-Type is {kind:?}, and not exactly application/json or application/x-protobuf"),
            ),
        }))
    }

    fn apply(&mut self, subscribe: Call) -> Heard {
        if self.state == SessionState::CutOff {
            self.postponed = Some(subscribe);
            return Heard::Nothing;
        }
        self.state = SessionState::Applying;
        Heard::Call(subscribe)
    }

    /// The master can be reached again.
    pub(super) fn reconnect(&mut self) -> Heard {
        self.state = SessionState::Expected;
        let is_waiting = self.applicant.as_ref().is_some_and(|(reply, ..)| !reply.is_closed());
        self.postponed.take().filter(|_| is_waiting).map_or(Heard::Nothing, |subscribe| self.apply(subscribe))
    }

    pub(super) fn has_subscribed(&self) -> bool {
        self.streams_made > 0
    }

    fn stream_id(&self, number: u64) -> String {
        format!("{:08x}-0000-4000-8000-{number:012x}", self.audience.port)
    }

    fn call(&mut self, request: &Request<Bytes>, framework: &Name, meaning: Meaning) -> (Answer, Heard) {
        let given = request.headers().get(STREAM_ID);
        let stream =
            (1..=self.streams_made).rev().find(|number| given.is_some_and(|id| *id == self.stream_id(*number)));
        let is_known = self.has_subscribed() && *framework == self.audience.framework;
        match stream {
            None if !is_known => {
                return fault(StatusCode::BAD_REQUEST, format!("the framework `{framework}` has not subscribed"));
            }
            None => return fault(StatusCode::BAD_REQUEST, "the Mesos-Stream-Id is missing, or was never given out"),
            Some(number) if number < self.streams_made => {
                return race(StatusCode::BAD_REQUEST, "its stream has been replaced");
            }
            Some(_) if !is_known => {
                return fault(StatusCode::BAD_REQUEST, format!("the stream is not that of `{framework}`"));
            }
            Some(_) if self.stream.is_some() => {}
            Some(_) if self.state == SessionState::Leaving => {
                return race(StatusCode::BAD_REQUEST, "the framework has torn down");
            }
            Some(_) => {
                // The cluster loses the call, and the report shows it as lost.
                let (answer, remark) = race(StatusCode::FORBIDDEN, "the framework is not subscribed");
                return (answer, if let Meaning::Call(call) = meaning { Heard::Call(call) } else { remark });
            }
        }
        let heard = match meaning {
            Meaning::Call(Call::Teardown) => {
                self.state = SessionState::Leaving;
                Heard::Call(Call::Teardown)
            }
            Meaning::Call(call) => Heard::Call(call),
            Meaning::UpdateFramework(terms) => {
                let check = |terms: Terms| {
                    self.subscription.iter().try_for_each(|(first, _)| terms.check_update(first)).map(|()| terms)
                };
                let Terms { profile, format, .. } = match terms.and_then(check) {
                    Ok(terms) => terms,
                    Err(cause) => return fault(StatusCode::BAD_REQUEST, cause),
                };
                self.audience.format = format;
                return (plain(StatusCode::OK, ""), Heard::Call(Call::UpdateFramework(Box::new(profile))));
            }
            Meaning::Unknown => return fault(StatusCode::NOT_IMPLEMENTED, "the type of the call is UNKNOWN"),
            Meaning::NotModelled(kind) => Heard::Remark(format!("the mock master ignored a {kind} call")),
            Meaning::Probe(number) => Heard::Probe(number),
            Meaning::Nothing => Heard::Nothing,
        };
        (plain(StatusCode::ACCEPTED, ""), heard)
    }

    pub(super) fn deliver(&mut self, event: &Event, now: Duration) {
        match event {
            Event::Registered { framework, .. } => {
                let Some((reply, terms, encoding)) = self.applicant.take() else { return };
                if *framework == self.audience.framework {
                    self.send(events::error("Framework failed over"));
                }
                let (stream, answer) = open_stream(encoding);
                (self.stream, self.state) = (Some(stream), SessionState::Subscribed);
                (self.audience.framework, self.audience.format) = (framework.clone(), terms.format);
                self.subscription = Some((terms, encoding));
                self.streams_made += 1;
                let _ = reply.send(with_header(answer, STREAM_ID, self.stream_id(self.streams_made)));
            }
            Event::Error(cause) if self.applicant.is_some() => {
                self.applicant
                    .take()
                    .into_iter()
                    .for_each(|(reply, _, encoding)| drop(reply.send(rejection(cause, encoding))));
                self.state = if self.stream.is_some() { SessionState::Subscribed } else { SessionState::Rejected };
                return;
            }
            Event::Disconnected => {
                self.stream = None;
                if self.state != SessionState::Leaving {
                    self.state = SessionState::CutOff;
                }
            }
            _ => {}
        }
        self.audience.write(event, now).into_iter().for_each(|written| self.send(written));
        match event {
            Event::Registered { .. } => self.send(events::heartbeat()),
            Event::Error(_) => (self.stream, self.state) = (None, SessionState::Rejected),
            _ => {}
        }
    }

    pub(super) fn send(&self, event: Json) {
        // If the framework has closed the stream, `hung_up` says so.
        if let Some((stream, (_, encoding))) = self.stream.as_ref().zip(self.subscription.as_ref()) {
            let _ = stream.send(events::record(&event, *encoding).into());
        }
    }

    /// Ends when the framework closes the stream of its subscription, which it is then expected to renew.
    pub(super) async fn hung_up(&mut self) {
        match &self.stream {
            Some(stream) if self.state == SessionState::Subscribed => stream.closed().await,
            _ => std::future::pending().await,
        }
        self.state = SessionState::Expected;
    }
}

/// The encoding of the stream that a SUBSCRIBE asks for.
fn check_subscription(request: &Request<Bytes>) -> Result<Encoding, Box<(Answer, Heard)>> {
    let accepted = request.headers().get(ACCEPT).map_or("*/*", |value| value.to_str().unwrap_or_default());
    let kinds = || accepted.split(',').filter_map(|kind| kind.split(';').next()).map(str::trim);
    let is_accepted = |it: &Encoding| kinds().any(|kind| [it.media_type(), "application/*", "*/*"].contains(&kind));
    Err(Box::new(match Encoding::ALL.into_iter().find(is_accepted) {
        None => fault(StatusCode::NOT_ACCEPTABLE, format!("it accepts only {accepted}, and neither JSON nor protobuf")),
        Some(_) if request.headers().contains_key(STREAM_ID) => {
            fault(StatusCode::BAD_REQUEST, "a SUBSCRIBE has a Mesos-Stream-Id")
        }
        Some(encoding) => return Ok(encoding),
    }))
}
