//! The mock API server's lists and watches, and what each request asks for.

use std::collections::BTreeMap;

use foldhash::HashMap;
use http_body_util::{Either, Full};
use hyper::body::Bytes;
use hyper::header::{CONTENT_TYPE, HeaderValue};
use hyper::{Method, Request, Response, StatusCode};
use serde_json::{Value as Json, json};
use tokio::sync::mpsc;

use crate::adapters::http::{Answer, Records};
use crate::kubernetes::objects::{Fields, Key, Kind, key};
use crate::kubernetes::state::Write;

/// An object as the scheduler last heard of it.
struct Served {
    uid: Json,
    text: String,
}

#[derive(Default)]
struct Resource {
    objects: BTreeMap<Key, Served>,
    watches: Vec<mpsc::UnboundedSender<Bytes>>,
}

#[derive(Default)]
pub(super) struct Api {
    /// By their names in a URL.
    resources: HashMap<String, Resource>,
    version: u64,
    /// The latest request that was not served, for a start that stalls.
    pub unserved: Option<String>,
}

pub(super) enum Routed {
    Answered(Answer),
    Write(Kind, Key, Write),
}

fn typed(mut answer: Answer, code: StatusCode) -> Answer {
    *answer.status_mut() = code;
    answer.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    answer
}

pub(super) fn answer(code: StatusCode, body: impl Into<Bytes>) -> Answer {
    typed(Response::new(Either::Left(Full::new(body.into()))), code)
}

pub(super) fn status(code: StatusCode) -> Answer {
    let outcome = if code.is_success() { "Success" } else { "Failure" };
    let reason = if code == StatusCode::NOT_FOUND { "NotFound" } else { "" };
    answer(
        code,
        json!({"apiVersion": "v1", "kind": "Status", "status": outcome, "reason": reason, "code": code.as_u16()})
            .to_string(),
    )
}

fn event(kind: &str, object: &str) -> Bytes {
    format!("{{\"type\":\"{kind}\",\"object\":{object}}}\n").into()
}

impl Resource {
    fn send(&mut self, kind: &str, object: &str) {
        self.watches.retain(|watch| watch.send(event(kind, object)).is_ok());
    }
}

impl Api {
    pub(super) fn next_version(&mut self) -> u64 {
        self.version += 1;
        self.version
    }

    fn served(&self, kind: Kind, key: &str) -> Option<&Served> {
        self.resources.get(kind.resource())?.objects.get(key)
    }

    pub(super) fn uid(&self, kind: Kind, key: &str) -> Option<&Json> {
        self.served(kind, key).map(|served| &served.uid)
    }

    pub(super) fn object(&self, kind: Kind, key: &str) -> Answer {
        self.served(kind, key)
            .map_or_else(|| status(StatusCode::NOT_FOUND), |it| answer(StatusCode::OK, it.text.clone()))
    }

    pub(super) fn put(&mut self, kind: Kind, key: &Key, object: &Json) {
        let (resource, text) = (self.resources.entry(kind.resource().into()).or_default(), object.to_string());
        resource.send(if resource.objects.contains_key(key) { "MODIFIED" } else { "ADDED" }, &text);
        resource.objects.insert(key.clone(), Served { uid: object["metadata"]["uid"].clone(), text });
    }

    pub(super) fn remove(&mut self, kind: Kind, key: &str) {
        let Some(resource) = self.resources.get_mut(kind.resource()) else { return };
        if let Some(served) = resource.objects.remove(key) {
            resource.send("DELETED", &served.text);
        }
    }

    pub(super) fn remove_all(&mut self, kind: Kind) {
        let keys: Vec<_> =
            self.resources.get(kind.resource()).into_iter().flat_map(|it| it.objects.keys().cloned()).collect();
        keys.iter().for_each(|key| self.remove(kind, key));
    }

    pub(super) fn route(&mut self, request: &Request<Bytes>) -> Routed {
        let (method, query) = (request.method(), request.uri().query().unwrap_or_default());
        let path: Vec<_> = request.uri().path().split('/').collect();
        let (namespace, rest) = match path.as_slice() {
            ["", "api", _, rest @ ..] | ["", "apis", _, _, rest @ ..] => match rest {
                ["namespaces", namespace, rest @ ..] if !rest.is_empty() => (*namespace, rest),
                _ => ("", rest),
            },
            _ => ("", &[][..]),
        };
        let kind = rest.first().and_then(|name| Kind::ALL.into_iter().find(|kind| kind.resource() == *name));
        let body = || serde_json::from_slice::<Json>(request.body()).unwrap_or_default();
        let write = match (method, rest) {
            (&Method::GET, [resource]) => return Routed::Answered(self.list_or_watch(resource, query)),
            (_, ["events", ..]) => {
                return Routed::Answered(answer(StatusCode::CREATED, r#"{"apiVersion":"v1","kind":"Event"}"#));
            }
            (&Method::POST, ["pods", _, "binding"]) => {
                Some(Write::Bind { node: body()["target"]["name"].text().into() })
            }
            (&Method::PATCH, [_, _] | [_, _, "status"]) => Some(Write::Patch(body())),
            (&Method::PUT, [_, _]) => Some(Write::Replace(body())),
            (&Method::DELETE, [_, _]) => Some(Write::Delete),
            _ => None,
        };
        match (kind, rest.get(1).map(|name| key(namespace, name)), write) {
            (Some(kind), Some(key), Some(write)) => Routed::Write(kind, key, write),
            (Some(kind), Some(key), None) if method == Method::GET => Routed::Answered(self.object(kind, &key)),
            _ => {
                // Every scheduler asks for this, and does without it.
                if !request.uri().path().starts_with("/apis/events.k8s.io") {
                    self.unserved = Some(format!("{method} {}", request.uri().path()));
                }
                Routed::Answered(status(StatusCode::NOT_FOUND))
            }
        }
    }

    /// A resource that is not imitated is empty, since one list that fails would stop all scheduling.
    fn list_or_watch(&mut self, name: &str, query: &str) -> Answer {
        let has = |wanted| query.split('&').any(|parameter| parameter == wanted);
        let resource = self.resources.entry(name.into()).or_default();
        let objects = resource.objects.values().map(|served| served.text.as_str());
        if has("sendInitialEvents=true") {
            // The client then lists instead.
            status(StatusCode::UNPROCESSABLE_ENTITY)
        } else if has("watch=true") {
            let (watch, events) = mpsc::unbounded_channel();
            objects.for_each(|object| drop(watch.send(event("ADDED", object))));
            resource.watches.push(watch);
            typed(Response::new(Either::Right(Records(events))), StatusCode::OK)
        } else {
            let (version, items) = (self.version.max(1), objects.collect::<Vec<_>>().join(","));
            answer(StatusCode::OK, format!(r#"{{"metadata":{{"resourceVersion":"{version}"}},"items":[{items}]}}"#))
        }
    }
}
