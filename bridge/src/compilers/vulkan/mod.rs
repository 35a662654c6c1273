//! Vulkan drivers: any, by running its shaders, and RADV also by reading its assembly.

mod claims;
mod client;
mod protocol;

pub use client::serve;

use super::language::{read_spirv, slot_keys};
use super::tool::{STARTING_TIME, Tool, words};
use super::{
    Compiler, Dialect, Failure, Language, Outcome, Product, Profile, Reproducer, Request, SENTINEL,
    Setting, Translation,
};
use crate::amd::{self, Code, Interface};
use crate::lift::{Lifted, Unsupported};
use crate::spirv::{self, INVOCATIONS, Layout};
use foldproof_ir::bits::mask;
use foldproof_ir::case::Case;
use foldproof_ir::{Control, Format};
use itertools::Itertools;
use protocol::{Answer, Device, Job, Order, Reply};
use std::time::Duration;

/// The argument with which our own program runs [`serve`].
const SUBCOMMAND: &str = "vulkan-client";
const RUNNER: &str = include_str!("runner.c");
const FAMILY: &str = "RADV_FORCE_FAMILY";
const USUAL_FAMILIES: [&str; 3] = ["vega10", "navi21", "gfx1100"];

struct Driver {
    tool: Tool,
    /// A part of the device's name.
    device: String,
    profile: Profile,
}

fn generation(family: &str) -> Option<u32> {
    let starts = |names: &[&str]| names.iter().any(|name| family.to_lowercase().starts_with(name));
    let named = [
        (9, &["vega1", "vega2", "raven", "renoir"][..]),
        (10, &["navi1", "navi2", "vangogh", "rembrandt"]),
        (11, &["navi3", "phoenix"]),
    ];
    named
        .into_iter()
        .find(|(_, names)| starts(names))
        .map(|row| row.0)
        .or_else(|| amd::generation(family))
}

pub fn driver(request: Request) -> Result<Box<dyn Compiler>, String> {
    Driver::open(request.arguments.join(" "), request, Vec::new())
}

pub fn aco(request: Request) -> Result<Box<dyn Compiler>, String> {
    let usual =
        || std::env::var(FAMILY).map_or_else(|_| words(USUAL_FAMILIES), |family| vec![family]);
    let families = if request.arguments.is_empty() { usual() } else { request.arguments.clone() };
    match families.iter().find(|family| !matches!(generation(family), Some(9..=11))) {
        Some(other) => Err(format!(
            "`{other}` is no family of GFX9 to GFX11, such as {}",
            USUAL_FAMILIES.join(", ")
        )),
        None => Driver::open("radv".into(), request, families),
    }
}

/// For each dispatch, the inputs in their slots and the sentinel in the others.
fn buffers(case: &Case, layout: &Layout) -> Vec<Vec<u64>> {
    let record = |input: &Vec<u64>| {
        input.iter().copied().chain(layout.outputs.iter().map(|_| SENTINEL)).collect_vec()
    };
    case.inputs
        .chunks(INVOCATIONS)
        .map(|inputs| inputs.iter().cycle().take(INVOCATIONS).flat_map(record).collect())
        .collect()
}

/// Our own program, as the client of the driver that is asked for.
fn client_tool(request: &Request, is_radv: bool) -> Result<Tool, String> {
    let program = std::env::current_exe()
        .map_err(|error| format!("cannot find foldproof itself: {error}"))?;
    let mut environment =
        vec![("MESA_SHADER_CACHE_DISABLE", "true".into()), ("LP_NUM_THREADS", "1".into())];
    if request.exe.is_none() && is_radv {
        // Loading the other drivers takes longer than compiling a shader.
        environment.push(("VK_LOADER_DRIVERS_SELECT", "*radeon*".into()));
    }
    if let Some(manifest) = &request.exe {
        std::fs::metadata(manifest)
            .map_err(|error| format!("cannot read the driver's manifest {manifest}: {error}"))?;
        environment
            .extend(["VK_DRIVER_FILES", "VK_ICD_FILENAMES"].map(|name| (name, manifest.clone())));
    }
    Ok(Tool {
        program: program.to_string_lossy().into(),
        arguments: words([SUBCOMMAND]),
        environment,
        extension: "",
    })
}

impl Driver {
    /// It is read as assembly if it has families.
    fn open(
        device: String,
        request: Request,
        families: Vec<String>,
    ) -> Result<Box<dyn Compiler>, String> {
        let translates = !families.is_empty();
        let tool = client_tool(&request, translates)?;
        let profile = Profile {
            request,
            version: String::new(),
            dialect: None,
            batch: if translates { 192 } else { 64 },
            translates,
        };
        let mut driver = Driver { tool, device, profile };

        let device = driver.describe(families.first())?;
        let whole = Language::Spirv.dialect().expect("SPIR-V is not our own language");
        let mut dialect =
            Dialect { sizes: claims::sizes(&device), settings: claims::settings(&device), ..whole };
        if !dialect.sizes.contains(32) {
            return Err(format!(
                "{} does not claim `SignedZeroInfNanPreserve` at 32 bits",
                device.name
            ));
        }
        if translates {
            let mut settings = Vec::new();
            for family in &families {
                let claimed = claims::settings(&driver.describe(Some(family))?);
                settings.extend(Setting::on_chips(&claimed, std::slice::from_ref(family)));
            }
            let is_written =
                |opcode, size| spirv::is_written(opcode, size) && amd::is_exact(opcode);
            dialect = Dialect { is_written, has_branches: false, settings, ..dialect };
            driver.profile.version = format!("RADV, {}", device.driver);
        } else {
            driver.profile.version = format!("{}, {}", device.name, device.driver);
            driver.device = device.name;
        }
        driver.profile.dialect = Some(dialect);
        Ok(Box::new(driver))
    }

    /// It fails with the last line that the client said.
    fn describe(&self, family: Option<&String>) -> Result<Device, String> {
        let reply = self.ask(family, Vec::new(), STARTING_TIME).map_err(|failure| {
            let said = failure.to_string();
            said.lines().last().unwrap_or_default().trim_start_matches("error: ").to_owned()
        })?;
        Ok(reply.device)
    }

    fn tool(&self, family: Option<&String>) -> Tool {
        let mut tool = self.tool.clone();
        tool.environment.extend(family.map(|family| (FAMILY, family.clone())));
        tool
    }

    fn ask(
        &self,
        family: Option<&String>,
        jobs: Vec<Job>,
        timeout: Duration,
    ) -> Result<Reply, Failure> {
        let order = serde_json::to_vec(&Order { device: self.device.clone(), jobs })
            .expect("an order is plain data");
        let output = self.tool(family).run(&order, timeout)?;
        // A driver may print lines of its own before it.
        let last = output.rsplit(|&byte| byte == b'\n').next().unwrap_or_default();
        serde_json::from_slice(last)
            .map_err(|error| Failure::Crashed(format!("it ends without an answer\n{error}")))
    }

    /// `None` unless the assembly is read.
    fn family<'c>(&'c self, case: &'c Case) -> Option<&'c String> {
        let usual = self.profile.dialect.as_ref()?.settings[0].chip.as_ref()?;
        Some(case.chip.as_ref().unwrap_or(usual))
    }

    fn outcome(&self, case: &Case, source: Lifted, layout: &Layout, answer: Answer) -> Outcome {
        if let Some(family) = self.family(case) {
            // Unless it is told otherwise, RADV has the hardware flush singles only.
            let mut controls = case.function.mode.controls.strict();
            controls.set(
                Control::Flush,
                Format::F32,
                case.function.mode.controls.flushing().is_on(Control::Flush, Format::F32),
            );
            let interface = Interface::Shader {
                inputs: &layout.inputs,
                outputs: &layout.outputs,
                mode: controls.into(),
            };
            let target =
                Code::shader(&answer.assembly, generation(family).unwrap_or(0)).lift(interface)?;
            return Translation::between(source, target, &slot_keys(layout));
        }
        let slots = source
            .outputs
            .iter()
            .filter_map(|key| layout.outputs.iter().find(|slot| slot.key() == *key))
            .collect_vec();
        let records = answer
            .buffers
            .iter()
            .flat_map(|buffer| buffer.chunks(layout.slots().count()))
            .take(case.inputs.len());
        let results = records.map(|record| {
            slots.iter().map(|slot| record[slot.index()] & mask(slot.bits)).collect()
        });
        Ok(Translation::of(source, Product::Results(results.collect()), &slot_keys(layout)))
    }
}

impl Compiler for Driver {
    fn profile(&self) -> &Profile {
        &self.profile
    }

    /// Each shader is a module of its own, since a driver reads all of one for each entry point.
    fn run(&self, cases: &[&Case], timeout: Duration) -> Result<Vec<Outcome>, Failure> {
        let mut jobs = Vec::new();
        let prepare = |case: &&Case| {
            let (module, mut layouts) = spirv::write(&[&case.function], spirv::Purpose::Run);
            let layout = layouts.remove(0).ok_or_else(|| {
                Unsupported("a function that cannot be written as a shader".into())
            })?;
            let source =
                read_spirv(&module).map_err(|failure| Unsupported(failure.to_string()))?.take(0)?;
            jobs.push(Job {
                module,
                buffers: if self.profile.translates { Vec::new() } else { buffers(case, &layout) },
            });
            Ok((source, layout))
        };
        let prepared: Vec<Result<_, Unsupported>> = cases.iter().map(prepare).collect();
        let mut answers = self.ask(self.family(cases[0]), jobs, timeout)?.answers.into_iter();
        let outcomes = cases.iter().zip(prepared).map(|(case, prepared)| {
            prepared.and_then(|(source, layout)| {
                self.outcome(case, source, &layout, answers.next().unwrap_or_default())
            })
        });
        Ok(outcomes.collect())
    }

    fn reproducer(&self, case: &Case, stem: &str, note: &str) -> Reproducer {
        let ([module, source, runner], (bytes, layouts)) = (
            ["spv", "c", "run"].map(|extension| format!("{stem}.{extension}")),
            spirv::write(&[&case.function], spirv::Purpose::Run),
        );
        let mut tool = self.tool(self.family(case));
        tool.environment.extend(self.profile.translates.then(|| ("RADV_DEBUG", "shaders".into())));
        let layout = layouts[0].as_ref().filter(|_| !self.profile.translates);
        let slots = layout.iter().flat_map(|layout| {
            buffers(case, layout).swap_remove(0).into_iter().take(layout.slots().count())
        });
        let start = if runner.contains('/') { runner.clone() } else { format!("./{runner}") };
        let run = [
            words(["env"]),
            tool.environment.iter().map(|(name, value)| format!("{name}={value}")).collect(),
            words([&start, &module, &self.device]),
        ];
        let commands = vec![
            words(["cc", &source, "-lvulkan", "-o", &runner]),
            run.concat().into_iter().chain(slots.map(|slot| format!("{slot:#x}"))).collect(),
        ];
        let text = note.lines().map(|line| format!("// {line}\n")).join("") + RUNNER;
        Reproducer { files: vec![(module, bytes), (source, text.into())], commands }
    }
}
