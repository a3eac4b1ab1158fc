//! The worker's side: one job comes in on the socket that is its stdin, and events go back on it.

use std::io::{self, BufRead, BufReader, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::sync::Mutex;
use std::{process, thread};

use anyhow::Result;
use host_abi::{Event, Failure};

use super::Job;
use super::native::Plugin;
use crate::error::Exit;

pub fn serve() -> Result<()> {
    let socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let mut incoming = BufReader::new(socket.try_clone()?);
    let mut line = String::new();
    incoming.read_line(&mut line)?;
    let job: Job = serde_json::from_str(&line)?;
    // However the host ends, its end of the socket closes, and no orphan goes on training.
    thread::spawn(move || {
        incoming.read_line(&mut line).ok();
        process::exit(Exit::Failed as i32);
    });

    let socket = Mutex::new(socket);
    let send = |event: &[u8]| {
        if let Ok(mut socket) = socket.lock() {
            socket.write_all(&[event, b"\n"].concat()).ok();
        }
    };
    match Plugin::open(&job.libtorch, &job.plugin) {
        Ok(plugin) => plugin.serve(&serde_json::to_vec(&job.request)?, &send),
        Err(error) => {
            let failure = Failure::task(format!("{error:#}"));
            send(&serde_json::to_vec(&Event::Answer(Err(failure)))?);
        }
    }
    Ok(())
}
