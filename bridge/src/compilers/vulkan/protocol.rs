//! What foldproof and the process that loads a Vulkan driver say to each other, as JSON.

use serde::{Deserialize, Serialize};

#[derive(Default, Serialize, Deserialize)]
pub struct Order {
    /// A part of the device's name or its driver's.
    pub device: String,
    pub jobs: Vec<Job>,
}

#[derive(Serialize, Deserialize)]
pub struct Job {
    pub module: Vec<u8>,
    /// One for each dispatch. With none, the shader is only compiled.
    pub buffers: Vec<Vec<u64>>,
}

#[derive(Serialize, Deserialize)]
pub struct Reply {
    pub device: Device,
    pub answers: Vec<Answer>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Answer {
    pub buffers: Vec<Vec<u64>>,
    pub assembly: String,
}

#[derive(Serialize, Deserialize)]
pub struct Device {
    pub name: String,
    pub driver: String,
    /// For 16, 32 and 64 bits.
    pub widths: [Claims; 3],
    /// Whether 16 and 64 bits can have denormal modes apart from each other, and from 32.
    pub independence: [bool; 2],
    pub has_float_controls2: bool,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Claims {
    /// Floats and integers of this size, in buffers too, and `SignedZeroInfNanPreserve`.
    pub is_usable: bool,
    pub keeps_denormals: bool,
    pub flushes_denormals: bool,
    pub rounds_to_nearest: bool,
    pub rounds_toward_zero: bool,
}
