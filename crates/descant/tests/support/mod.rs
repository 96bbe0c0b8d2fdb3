//! Test audio, and a folder to keep it in.

// Each test program uses its own part of this module.
#![allow(dead_code)]

#[cfg(feature = "cli")]
pub mod cli;

use std::fs;
use std::path::PathBuf;
use std::process::Command;

pub const RATE: u32 = 44_100;

pub fn silence(seconds: f64) -> Vec<f32> {
    vec![0.0; (seconds * f64::from(RATE)).round() as usize]
}

/// A mono WAV file of 32-bit floats, with a header of 44 bytes.
pub fn wav(samples: &[f32], rate: u32) -> Vec<u8> {
    let size = 4 * samples.len() as u32;
    let format = [16, 3 | 1 << 16, rate, rate.wrapping_mul(4), 4 | 32 << 16].map(u32::to_le_bytes).concat();
    let data: Vec<u8> = samples.iter().flat_map(|sample| sample.to_le_bytes()).collect();
    [&b"RIFF"[..], &(36 + size).to_le_bytes(), b"WAVEfmt ", &format, b"data", &size.to_le_bytes(), &data].concat()
}

/// A temporary folder.
pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    /// A command that runs in this folder.
    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.0.path());
        command
    }

    /// Runs a tool that must succeed, with arguments split at spaces, and returns what it prints.
    pub fn tool(&self, program: &str, arguments: &str) -> Vec<u8> {
        let output = self.command(program).args(arguments.split_whitespace()).output();
        let output = output.unwrap_or_else(|error| panic!("these tests need {program}: {error}"));
        assert!(output.status.success(), "{program} {arguments}: {}", String::from_utf8_lossy(&output.stderr));
        output.stdout
    }

    pub fn ffmpeg(&self, arguments: &str) -> Vec<u8> {
        self.tool("ffmpeg", &format!("-v error -nostdin -y {arguments}"))
    }
}
