//! Runs shaders through Vulkan, in a process of its own that a driver may crash.
//!
//! Every call follows Vulkan's rules for valid usage: handles are used on this thread only, and not
//! after they are destroyed. What lives as long as the process is left to its end.

#![allow(unsafe_code, reason = "each call into a Vulkan driver is")]
#![warn(clippy::undocumented_unsafe_blocks)]

use super::protocol::{Answer, Claims, Device, Job, Order, Reply};
use ash::khr::{pipeline_executable_properties as executables, shader_float_controls2};
use ash::vk;
use itertools::Itertools;
use std::error::Error;
use std::ffi::{CStr, FromBytesUntilNulError};

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

struct Client {
    device: ash::Device,
    executables: executables::Device,
    family: u32,
    /// A bit for each memory type that the host can read and write without flushing.
    host_memory: u32,
    set_layout: vk::DescriptorSetLayout,
    layout: vk::PipelineLayout,
}

/// The one buffer, and what it takes to dispatch on it.
struct Bench {
    words: *mut u64,
    length: usize,
    set: vk::DescriptorSet,
    commands: vk::CommandBuffer,
}

/// Answers the order on standard input.
pub fn serve() -> Result<()> {
    let order: Order = serde_json::from_str(&std::io::read_to_string(std::io::stdin())?)?;
    // SAFETY: the system's loader is trusted, and is never unloaded.
    let entry = unsafe { ash::Entry::load() }
        .map_err(|error| format!("cannot load Vulkan; install Debian's libvulkan1 ({error})"))?;
    // Unloading the library would pull it from under the driver's threads.
    let entry = std::mem::ManuallyDrop::new(entry);
    let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_2);
    // SAFETY: the structures outlive the call.
    let instance = unsafe {
        entry.create_instance(
            &vk::InstanceCreateInfo::default().application_info(&application),
            None,
        )
    };
    let instance = instance.map_err(|error| format!("{NO_DEVICE} ({error})"))?;
    let physical = choose(&instance, &order.device)?;
    let (client, device) = Client::open(&instance, physical)?;

    let words = order.jobs.iter().flat_map(|job| &job.buffers).map(Vec::len).max();
    let bench = words.map(|words| client.bench(words)).transpose()?;
    let answers =
        order.jobs.into_iter().map(|job| client.answer(job, bench.as_ref())).try_collect()?;
    print!("{}", serde_json::to_string(&Reply { device, answers })?);
    Ok(())
}

const NO_DEVICE: &str =
    "there is no such Vulkan 1.2 device; Debian's mesa-vulkan-drivers has lavapipe and RADV";

fn text(field: std::result::Result<&CStr, FromBytesUntilNulError>) -> String {
    field.unwrap_or_default().to_string_lossy().into()
}

fn properties(
    instance: &ash::Instance,
    physical: vk::PhysicalDevice,
) -> (vk::PhysicalDeviceProperties, vk::PhysicalDeviceVulkan12Properties<'static>) {
    let mut newer = vk::PhysicalDeviceVulkan12Properties::default();
    let mut all = vk::PhysicalDeviceProperties2::default().push_next(&mut newer);
    // SAFETY: the device is this instance's, and a driver skips structures that it does not know.
    unsafe { instance.get_physical_device_properties2(physical, &mut all) };
    (all.properties, newer)
}

/// Hardware comes before a CPU.
fn choose(instance: &ash::Instance, wanted: &str) -> Result<vk::PhysicalDevice> {
    // SAFETY: the instance is never destroyed.
    let fitting = unsafe { instance.enumerate_physical_devices() }
        .unwrap_or_default()
        .into_iter()
        .filter_map(|physical| {
            let (basic, newer) = properties(instance, physical);
            let names = text(basic.device_name_as_c_str()) + &text(newer.driver_name_as_c_str());
            let fits = basic.api_version >= vk::API_VERSION_1_2
                && names.to_lowercase().contains(&wanted.to_lowercase());
            fits.then_some((basic.device_type == vk::PhysicalDeviceType::CPU, physical))
        });
    Ok(fitting.min_by_key(|found| found.0).ok_or(NO_DEVICE)?.1)
}

fn describe(
    instance: &ash::Instance,
    physical: vk::PhysicalDevice,
    has_sizes: [bool; 3],
    has_float_controls2: bool,
) -> Device {
    let (basic, all) = properties(instance, physical);
    let claims = [
        [
            all.shader_signed_zero_inf_nan_preserve_float16,
            all.shader_denorm_preserve_float16,
            all.shader_denorm_flush_to_zero_float16,
            all.shader_rounding_mode_rte_float16,
            all.shader_rounding_mode_rtz_float16,
        ],
        [
            all.shader_signed_zero_inf_nan_preserve_float32,
            all.shader_denorm_preserve_float32,
            all.shader_denorm_flush_to_zero_float32,
            all.shader_rounding_mode_rte_float32,
            all.shader_rounding_mode_rtz_float32,
        ],
        [
            all.shader_signed_zero_inf_nan_preserve_float64,
            all.shader_denorm_preserve_float64,
            all.shader_denorm_flush_to_zero_float64,
            all.shader_rounding_mode_rte_float64,
            all.shader_rounding_mode_rtz_float64,
        ],
    ];
    let widths = std::array::from_fn(|width| {
        let [preserves, keeps_denormals, flushes_denormals, rounds_to_nearest, rounds_toward_zero] =
            claims[width].map(|claim| claim == vk::TRUE);
        Claims {
            is_usable: has_sizes[width] && preserves,
            keeps_denormals,
            flushes_denormals,
            rounds_to_nearest,
            rounds_toward_zero,
        }
    });
    let independence = all.denorm_behavior_independence;
    Device {
        name: text(basic.device_name_as_c_str()),
        driver: text(all.driver_info_as_c_str()),
        widths,
        independence: [
            independence == vk::ShaderFloatControlsIndependence::ALL,
            independence != vk::ShaderFloatControlsIndependence::NONE,
        ],
        has_float_controls2,
    }
}

impl Client {
    fn open(instance: &ash::Instance, physical: vk::PhysicalDevice) -> Result<(Client, Device)> {
        // SAFETY: `choose` had the device from this instance.
        let offered = unsafe { instance.enumerate_device_extension_properties(physical) }?;
        let has = |name: &CStr| {
            offered.iter().any(|extension| extension.extension_name_as_c_str() == Ok(name))
        };
        let extensions = [shader_float_controls2::NAME, executables::NAME]
            .into_iter()
            .filter(|name| has(name))
            .map(CStr::as_ptr)
            .collect_vec();

        let (mut storage, mut arithmetic) = (
            vk::PhysicalDevice16BitStorageFeatures::default(),
            vk::PhysicalDeviceShaderFloat16Int8Features::default(),
        );
        let mut controls = vk::PhysicalDeviceShaderFloatControls2FeaturesKHR::default();
        let mut listings = vk::PhysicalDevicePipelineExecutablePropertiesFeaturesKHR::default();
        let mut features = vk::PhysicalDeviceFeatures2::default()
            .push_next(&mut storage)
            .push_next(&mut arithmetic);
        if has(shader_float_controls2::NAME) {
            features = features.push_next(&mut controls);
        }
        if has(executables::NAME) {
            features = features.push_next(&mut listings);
        }
        // SAFETY: the chain holds only structures of Vulkan 1.2 and of extensions on offer.
        unsafe { instance.get_physical_device_features2(physical, &mut features) };
        features.features.robust_buffer_access = vk::FALSE;

        // SAFETY: the device is this instance's.
        let families = unsafe { instance.get_physical_device_queue_family_properties(physical) };
        let family = families
            .iter()
            .position(|family| family.queue_flags.contains(vk::QueueFlags::COMPUTE))
            .ok_or(NO_DEVICE)? as u32;
        let (queues, basic) = (
            [vk::DeviceQueueCreateInfo::default()
                .queue_family_index(family)
                .queue_priorities(&[1.0])],
            features.features,
        );
        let info = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_extension_names(&extensions)
            .push_next(&mut features);
        // SAFETY: it asks only for features, extensions and a queue that the device reported.
        let device = unsafe { instance.create_device(physical, &info, None) }?;
        let halves =
            arithmetic.shader_float16 & basic.shader_int16 & storage.storage_buffer16_bit_access;
        let has_sizes = [halves, vk::TRUE, basic.shader_float64 & basic.shader_int64]
            .map(|claim| claim == vk::TRUE);

        // SAFETY: the device is this instance's.
        let memory = unsafe { instance.get_physical_device_memory_properties(physical) };
        let coherent =
            vk::MemoryPropertyFlags::HOST_VISIBLE | vk::MemoryPropertyFlags::HOST_COHERENT;
        let host_memory = memory
            .memory_types_as_slice()
            .iter()
            .positions(|kind| kind.property_flags.contains(coherent))
            .map(|index| 1 << index)
            .sum();
        let binding = vk::DescriptorSetLayoutBinding::default()
            .descriptor_type(vk::DescriptorType::STORAGE_BUFFER)
            .descriptor_count(1);
        let bindings = [binding.stage_flags(vk::ShaderStageFlags::COMPUTE)];
        // SAFETY: the bindings outlive the call.
        let set_layout = unsafe {
            device.create_descriptor_set_layout(
                &vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings),
                None,
            )
        }?;
        // SAFETY: the set layout is this device's, and is never destroyed.
        let layout = unsafe {
            device.create_pipeline_layout(
                &vk::PipelineLayoutCreateInfo::default().set_layouts(&[set_layout]),
                None,
            )
        }?;
        let client = Client {
            executables: executables::Device::new(instance, &device),
            device,
            family,
            host_memory,
            set_layout,
            layout,
        };
        Ok((
            client,
            describe(instance, physical, has_sizes, controls.shader_float_controls2 == vk::TRUE),
        ))
    }

    fn bench(&self, length: usize) -> Result<Bench> {
        let (device, kind) = (&self.device, vk::DescriptorType::STORAGE_BUFFER);
        let info = vk::BufferCreateInfo::default()
            .size(8 * length as u64)
            .usage(vk::BufferUsageFlags::STORAGE_BUFFER);
        // SAFETY: each handle is made here from this device. Vulkan promises a coherent type of
        // memory for every such buffer.
        unsafe {
            let buffer = device.create_buffer(&info, None)?;
            let needs = device.get_buffer_memory_requirements(buffer);
            let index = (needs.memory_type_bits & self.host_memory).trailing_zeros();
            let memory = device.allocate_memory(
                &vk::MemoryAllocateInfo::default()
                    .allocation_size(needs.size)
                    .memory_type_index(index),
                None,
            )?;
            device.bind_buffer_memory(buffer, memory, 0)?;
            let words =
                device.map_memory(memory, 0, vk::WHOLE_SIZE, vk::MemoryMapFlags::empty())?.cast();

            let sizes = [vk::DescriptorPoolSize { ty: kind, descriptor_count: 1 }];
            let pool = device.create_descriptor_pool(
                &vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes),
                None,
            )?;
            let set = device.allocate_descriptor_sets(
                &vk::DescriptorSetAllocateInfo::default()
                    .descriptor_pool(pool)
                    .set_layouts(&[self.set_layout]),
            )?[0];
            let whole = [vk::DescriptorBufferInfo { buffer, offset: 0, range: vk::WHOLE_SIZE }];
            device.update_descriptor_sets(
                &[vk::WriteDescriptorSet::default()
                    .dst_set(set)
                    .descriptor_type(kind)
                    .buffer_info(&whole)],
                &[],
            );

            let info = vk::CommandPoolCreateInfo::default()
                .queue_family_index(self.family)
                .flags(vk::CommandPoolCreateFlags::RESET_COMMAND_BUFFER);
            let info = vk::CommandBufferAllocateInfo::default()
                .command_pool(device.create_command_pool(&info, None)?)
                .command_buffer_count(1);
            Ok(Bench { words, length, set, commands: device.allocate_command_buffers(&info)?[0] })
        }
    }

    fn answer(&self, Job { module, mut buffers }: Job, bench: Option<&Bench>) -> Result<Answer> {
        let (code, bench) = (
            ash::util::read_spv(&mut std::io::Cursor::new(module))?,
            bench.filter(|_| !buffers.is_empty()),
        );
        // SAFETY: the code is our writer's. Should a driver crash on it, only this process ends.
        let module = unsafe {
            self.device
                .create_shader_module(&vk::ShaderModuleCreateInfo::default().code(&code), None)
        }?;
        let stage = vk::PipelineShaderStageCreateInfo::default()
            .stage(vk::ShaderStageFlags::COMPUTE)
            .module(module)
            .name(c"f0");
        let flags = bench
            .map_or(vk::PipelineCreateFlags::CAPTURE_INTERNAL_REPRESENTATIONS_KHR, |_| {
                Default::default()
            });
        let info = [vk::ComputePipelineCreateInfo::default()
            .stage(stage)
            .layout(self.layout)
            .flags(flags)];
        let cache = vk::PipelineCache::null();
        // SAFETY: the module has an entry point `f0`, whose one buffer is the layout's.
        let pipelines = unsafe { self.device.create_compute_pipelines(cache, &info, None) };
        let pipeline = pipelines.map_err(|failed| failed.1)?[0];
        let assembly = match bench {
            Some(bench) => buffers
                .iter_mut()
                .try_for_each(|buffer| self.dispatch(pipeline, bench, buffer))
                .map(|()| String::new()),
            None => self.assembly(pipeline),
        };
        // SAFETY: each dispatch that was submitted has been waited for, and neither is used again.
        unsafe {
            self.device.destroy_pipeline(pipeline, None);
            self.device.destroy_shader_module(module, None);
        }
        Ok(Answer { buffers, assembly: assembly? })
    }

    fn dispatch(
        &self,
        pipeline: vk::Pipeline,
        &Bench { words, length, set, commands }: &Bench,
        buffer: &mut [u64],
    ) -> Result<()> {
        assert!(buffer.len() <= length, "the bench was made for the longest buffer of all");
        let (device, point) = (&self.device, vk::PipelineBindPoint::COMPUTE);
        let to_host = [vk::MemoryBarrier::default()
            .src_access_mask(vk::AccessFlags::SHADER_WRITE)
            .dst_access_mask(vk::AccessFlags::HOST_READ)];
        // SAFETY: the mapping is aligned and holds `length` words, and the queue is idle at both copies.
        unsafe {
            words.copy_from(buffer.as_ptr(), buffer.len());
            device.begin_command_buffer(commands, &Default::default())?;
            device.cmd_bind_pipeline(commands, point, pipeline);
            device.cmd_bind_descriptor_sets(commands, point, self.layout, 0, &[set], &[]);
            device.cmd_dispatch(commands, 1, 1, 1);
            device.cmd_pipeline_barrier(
                commands,
                vk::PipelineStageFlags::COMPUTE_SHADER,
                vk::PipelineStageFlags::HOST,
                Default::default(),
                &to_host,
                &[],
                &[],
            );
            device.end_command_buffer(commands)?;
            let queue = device.get_device_queue(self.family, 0);
            device.queue_submit(
                queue,
                &[vk::SubmitInfo::default().command_buffers(&[commands])],
                vk::Fence::null(),
            )?;
            device.queue_wait_idle(queue)?;
            words.copy_to(buffer.as_mut_ptr(), buffer.len());
        }
        Ok(())
    }

    fn assembly(&self, pipeline: vk::Pipeline) -> Result<String> {
        let info = vk::PipelineExecutableInfoKHR::default().pipeline(pipeline);
        // SAFETY: the pipeline was made to capture these. Without the extension, `ash` panics.
        let mut forms =
            unsafe { self.executables.get_pipeline_executable_internal_representations(&info) }?;
        let form = forms
            .iter_mut()
            .find(|form| form.name_as_c_str() == Ok(c"Assembly"))
            .ok_or("the driver gives no assembly")?;
        let mut bytes = vec![0u8; form.data_size];
        form.p_data = bytes.as_mut_ptr().cast();
        // The second call fills the forms that point somewhere.
        let (fill, mut count) = (
            self.executables.fp().get_pipeline_executable_internal_representations_khr,
            forms.len() as u32,
        );
        // SAFETY: `count` is the length of `forms`, and `bytes` has the size that its form states.
        unsafe { fill(self.device.handle(), &info, &mut count, forms.as_mut_ptr()) }.result()?;
        Ok(text(CStr::from_bytes_until_nul(&bytes)))
    }
}
