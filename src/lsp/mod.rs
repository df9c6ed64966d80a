//! The language server. It uses the library as any other program would.
//!
//! One thread owns all state, and never waits for a proof: [`server`] takes the client's messages
//! to the [`workspace`], which keeps an [`analysis`] of the current version of each document. A
//! [`job`] does the work on a thread of its own and sends back what it finds, which [`diagnostics`]
//! and [`hover`] put into the protocol's words.

mod analysis;
mod capabilities;
mod client;
mod diagnostics;
mod document;
mod hover;
mod job;
mod markup;
mod progress;
mod server;
mod settings;
mod subject;
mod text;
mod transport;
mod uri;
mod workspace;

use std::io;
use std::sync::mpsc::{self, Sender};

use hornpipe::Verifier;

use self::job::Jobs;
use self::server::{Event, Server};
pub(crate) use self::settings::Settings;
pub(crate) use self::uri::tidy;

/// Serves the client on standard input and output. The result is whether it has left in good order.
pub(crate) fn serve(verifier: Verifier, settings: Settings) -> io::Result<bool> {
    let (sender, events) = mpsc::channel();
    let jobs = Jobs::new(verifier, sender.clone());
    std::thread::Builder::new().spawn(move || sender.send(Event::End(listen(&sender))).ok())?;
    Server::new(jobs, settings).run(&events)
}

fn listen(events: &Sender<Event>) -> io::Result<()> {
    let mut input = io::stdin().lock();
    while let Some(message) = transport::read(&mut input)? {
        events.send(Event::Message(message)).ok();
    }
    Ok(())
}
