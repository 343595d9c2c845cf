//! A scripted loopback model provider that records what it is sent.
