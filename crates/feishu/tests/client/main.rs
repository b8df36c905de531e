//! The client against the simulator, fault by fault.

mod documents;
mod files;
mod listen;
mod proxy;
mod replies;
mod rest;
mod support;
mod texts;
