//! A scheduler that is one tokio task with an inbox. It puts each job on the first agent with room, and retries a job
//! that fails after a wait which doubles each time.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use schedspec::{Driver, Event, Name, Pool, Refusal, Request, Resources, Status, Task, TaskState};
use tokio::sync::{mpsc, oneshot};

const FIRST_WAIT: Duration = Duration::from_secs(10);

/// Queues a job.
#[derive(Clone, serde::Deserialize, schemars::JsonSchema)]
pub struct Submit {
    name: Name,
    resources: Resources,
}

impl Request for Submit {
    const NAME: &str = "submit";
}

pub enum Message {
    Event(Event),
    Submit(Submit, oneshot::Sender<Result<(), Refusal>>),
    Retry(Name),
}

#[derive(Clone)]
pub struct Inbox(mpsc::UnboundedSender<Message>);

impl Inbox {
    pub fn tell(&self, message: Message) {
        // The actor ends only with its runtime.
        let _ = self.0.send(message);
    }

    pub async fn submit(&self, job: Submit) -> Result<(), Refusal> {
        let (reply, answer) = oneshot::channel();
        self.tell(Message::Submit(job, reply));
        answer.await.expect("the actor answers every submission")
    }
}

struct Job {
    resources: Resources,
    attempts: u32,
}

struct Actor<D> {
    driver: D,
    inbox: Inbox,
    free: BTreeMap<Name, Pool>,
    jobs: BTreeMap<Name, Job>,
    waiting: VecDeque<Name>,
    /// The job and the agent of each launch that has not ended.
    launches: BTreeMap<Name, (Name, Name)>,
}

pub fn spawn(driver: impl Driver + Send + 'static) -> Inbox {
    let (sender, mut messages) = mpsc::unbounded_channel();
    let (free, jobs, waiting, launches) = Default::default();
    let mut actor = Actor { driver, inbox: Inbox(sender.clone()), free, jobs, waiting, launches };
    tokio::spawn(async move {
        while let Some(message) = messages.recv().await {
            actor.receive(message);
            actor.place();
        }
    });
    Inbox(sender)
}

impl<D: Driver> Actor<D> {
    fn receive(&mut self, message: Message) {
        match message {
            Message::Submit(job, reply) => drop(reply.send(self.admit(job))),
            Message::Retry(job) => self.waiting.push_back(job),
            Message::Event(Event::Registered { agents, .. }) => {
                self.free = agents.into_iter().map(|agent| (agent.name, agent.total.into())).collect();
            }
            Message::Event(Event::AgentAdded(agent)) => drop(self.free.insert(agent.name, agent.total.into())),
            Message::Event(Event::AgentLost(agent)) => drop(self.free.remove(&agent)),
            Message::Event(Event::Status(status)) if !status.state.is_active() => self.end(&status),
            Message::Event(_) => {}
        }
    }

    fn admit(&mut self, Submit { name, resources }: Submit) -> Result<(), Refusal> {
        if self.jobs.contains_key(&name) {
            return Err(Refusal::new("duplicate-job", format!("there is a job {name} already")));
        }
        self.jobs.insert(name.clone(), Job { resources, attempts: 0 });
        self.waiting.push_back(name);
        Ok(())
    }

    fn end(&mut self, status: &Status) {
        let Some((name, agent)) = self.launches.remove(&status.task) else { return };
        let job = &self.jobs[&name];
        self.free.entry(agent).and_modify(|free| free.add(job.resources.clone().into()));
        if status.state != TaskState::Finished {
            let (wait, inbox) = (FIRST_WAIT * (1 << (job.attempts - 1).min(5)), self.inbox.clone());
            self.driver.log(&format!("{name} is {}, and is retried in {wait:?}", status.state));
            self.driver.announce(&name);
            tokio::spawn(async move {
                tokio::time::sleep(wait).await;
                inbox.tell(Message::Retry(name));
            });
        }
    }

    fn place(&mut self) {
        self.waiting.retain(|name| {
            let job = self.jobs.get_mut(name).expect("a job that waits was admitted");
            let Some(agent) = self
                .free
                .iter_mut()
                .find_map(|(agent, free)| free.take(&job.resources.clone().into()).then_some(agent))
            else {
                return true;
            };
            job.attempts += 1;
            let id = Name::from(format!("{name}.{}", job.attempts));
            self.launches.insert(id.clone(), (name.clone(), agent.clone()));
            self.driver.launch(Task::new(name.clone(), agent.clone(), job.resources.clone()).with_id(id));
            false
        });
    }
}
