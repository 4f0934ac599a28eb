//! The HTTP server, which hands each request to the case's thread and sends back what that answers.

use std::convert::Infallible;
use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::pin::Pin;
use std::task::{Context, Poll};

use http_body_util::{BodyExt, Either, Full, LengthLimitError, Limited};
use hyper::body::{Body, Bytes, Frame, Incoming};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, Response};
use hyper_util::rt::TokioIo;
use tokio::net::TcpStream;
use tokio::sync::{mpsc, oneshot};

const LARGEST_BODY: usize = 16 << 20;
/// Enough turns of the runtime to accept a connection and read a request that is already there.
pub(crate) const TURNS_TO_READ: usize = 8;

pub(crate) type Answer = Response<Either<Full<Bytes>, Records>>;
pub(crate) type Reply = oneshot::Sender<Answer>;

pub(crate) enum Arrival {
    Request(Box<Request<Bytes>>, Reply),
    /// What cannot be read as a request, with the cause.
    Garbage(String),
}

/// A body that is streamed, and lasts until its sender is dropped.
pub(crate) struct Records(pub mpsc::UnboundedReceiver<Bytes>);

impl Body for Records {
    type Data = Bytes;
    type Error = Infallible;

    fn poll_frame(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<Option<Result<Frame<Bytes>, Infallible>>> {
        self.0.poll_recv(context).map(|bytes| bytes.map(|bytes| Ok(Frame::data(bytes))))
    }
}

/// Serves a free port of the loopback interface for as long as the current runtime lives.
pub(crate) fn listen() -> io::Result<(u16, mpsc::UnboundedReceiver<Arrival>)> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    listener.set_nonblocking(true)?;
    let (port, listener) = (listener.local_addr()?.port(), tokio::net::TcpListener::from_std(listener)?);
    let (arrivals, receiver) = mpsc::unbounded_channel();
    tokio::spawn(async move {
        loop {
            match listener.accept().await {
                Ok((socket, _)) => drop(tokio::spawn(serve(socket, arrivals.clone()))),
                Err(error) if error.kind() == io::ErrorKind::ConnectionAborted => {}
                Err(error) => return drop(arrivals.send(Arrival::Garbage(format!("a connection failed: {error}")))),
            }
        }
    });
    Ok((port, receiver))
}

async fn serve(socket: TcpStream, arrivals: mpsc::UnboundedSender<Arrival>) {
    // Without this, a record that follows another waits for the client's delayed ACK.
    let _ = socket.set_nodelay(true);
    let service = service_fn(|request| hand_over(request, &arrivals));
    let outcome = http1::Builder::new().title_case_headers(true).serve_connection(TokioIo::new(socket), service).await;
    if let Some(error) = outcome.err().filter(hyper::Error::is_parse) {
        let _ = arrivals.send(Arrival::Garbage(format!("a request is not plain HTTP/1: {error}")));
    }
}

async fn hand_over(
    request: Request<Incoming>,
    arrivals: &mpsc::UnboundedSender<Arrival>,
) -> Result<Answer, Box<dyn std::error::Error + Send + Sync>> {
    let (head, body) = request.into_parts();
    let body = Limited::new(body, LARGEST_BODY).collect().await.inspect_err(|error| {
        if error.is::<LengthLimitError>() {
            let _ = arrivals.send(Arrival::Garbage("a request is larger than the limit of 16 MiB".into()));
        }
    })?;
    let (reply, answer) = oneshot::channel();
    let _ = arrivals.send(Arrival::Request(Box::new(Request::from_parts(head, body.to_bytes())), reply));
    Ok(answer.await?)
}
