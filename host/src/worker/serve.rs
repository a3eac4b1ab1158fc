//! The worker's side: one job comes in on the socket that is its stdin, and events go back on it.
//! Any further line from the host asks a training to stop.

use std::io::{self, BufRead, BufReader, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::{process, thread};

use anyhow::Result;
use host_abi::{Event, Failure};

use super::Job;
use super::native::Plugin;
use super::stop::SIGNALS;
use crate::error::Exit;

pub fn serve() -> Result<()> {
    let socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let mut incoming = BufReader::new(socket.try_clone()?);
    let mut line = String::new();
    incoming.read_line(&mut line)?;
    let job: Job = serde_json::from_str(&line)?;
    let must_stop = Arc::new(AtomicBool::new(false));
    for signal in SIGNALS.into_iter().filter(|_| job.saves) {
        signal_hook::flag::register(signal, Arc::clone(&must_stop))?;
    }
    let asked_to_stop = Arc::clone(&must_stop);
    thread::spawn(move || {
        for _ in incoming.lines().map_while(Result::ok) {
            asked_to_stop.store(true, Ordering::Relaxed);
        }
        // However the host ends, its end of the socket closes, and no orphan goes on training.
        process::exit(Exit::Failed as i32);
    });

    let socket = Mutex::new(socket);
    let send = |event: &[u8]| {
        if let Ok(mut socket) = socket.lock() {
            socket.write_all(&[event, b"\n"].concat()).ok();
        }
        !must_stop.load(Ordering::Relaxed)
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
