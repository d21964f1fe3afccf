//! Bindings to as much of Embree 3's C interface as one triangle mesh needs.
//!
//! The tree is built at high quality and without the robust flag, which would be slower. All hits are collected as
//! Embree's manual describes, with a filter that records each hit and then rejects it.

use std::ffi::{c_char, c_int, c_void};
use std::ptr;

use anyhow::{Result, ensure};
use glam::Vec3;
use tickshot_sim::map::Geometry;

use super::{RayCaster, indexed};

const TRIANGLES: c_int = 0;
const INDEX_BUFFER: c_int = 0;
const VERTEX_BUFFER: c_int = 1;
const UINT3: c_int = 0x5003;
const FLOAT3: c_int = 0x9003;
const HIGH_QUALITY: c_int = 2;
const CONTEXT_FILTER: c_int = 1 << 3;
const NO_ID: u32 = u32::MAX;

type Handle = *mut c_void;

/// `RTCRayHit`.
#[repr(C, align(16))]
struct RayHit {
    origin: [f32; 3],
    near: f32,
    direction: [f32; 3],
    time: f32,
    far: f32,
    mask_id_flags: [u32; 3],
    normal_uv: [f32; 5],
    primitive: u32,
    geometry: u32,
    instance: u32,
}

/// `RTCIntersectContext`, followed by a field of our own.
#[repr(C)]
struct Context {
    flags: c_int,
    filter: Option<unsafe extern "C" fn(&FilterArguments)>,
    instance: u32,
    min_width: f32,
    /// Points to the `Vec<f32>` that collects the hits.
    found: *mut c_void,
}

/// `RTCFilterFunctionNArguments`, for one ray.
#[repr(C)]
struct FilterArguments {
    valid: *mut c_int,
    user: Handle,
    context: *const Context,
    ray: *const RayHit,
    hit: Handle,
    count: u32,
}

#[link(name = "embree3")]
unsafe extern "C" {
    fn rtcNewDevice(config: *const c_char) -> Handle;
    fn rtcGetDeviceError(device: Handle) -> c_int;
    fn rtcReleaseDevice(device: Handle);
    fn rtcNewScene(device: Handle) -> Handle;
    fn rtcSetSceneBuildQuality(scene: Handle, quality: c_int);
    fn rtcSetSceneFlags(scene: Handle, flags: c_int);
    fn rtcCommitScene(scene: Handle);
    fn rtcReleaseScene(scene: Handle);
    fn rtcNewGeometry(device: Handle, kind: c_int) -> Handle;
    fn rtcSetNewGeometryBuffer(
        geometry: Handle,
        kind: c_int,
        slot: u32,
        format: c_int,
        stride: usize,
        count: usize,
    ) -> Handle;
    fn rtcCommitGeometry(geometry: Handle);
    fn rtcAttachGeometry(scene: Handle, geometry: Handle) -> u32;
    fn rtcReleaseGeometry(geometry: Handle);
    fn rtcIntersect1(scene: Handle, context: *mut Context, ray: *mut RayHit);
    fn rtcOccluded1(scene: Handle, context: *mut Context, ray: *mut RayHit);
}

pub struct Scene {
    /// The scene for first hits. It has no filter, which lets Embree choose its fastest code.
    plain: Handle,
    /// The scene for all hits. It is of medium quality, because high quality splits triangles and would report some
    /// hits twice.
    filtered: Handle,
}

impl Scene {
    pub fn new(geometry: &Geometry) -> Result<Self> {
        let (vertices, faces) = indexed(geometry);
        let buffers: [(_, _, &[u8]); 2] = [
            (VERTEX_BUFFER, FLOAT3, bytemuck::cast_slice(&vertices)),
            (INDEX_BUFFER, UINT3, bytemuck::cast_slice(&faces)),
        ];
        // SAFETY: each handle is used before its release, and Embree reports a null one as an error. Each buffer
        // is checked, and has room for the bytes copied into it.
        unsafe {
            let device = rtcNewDevice(c"threads=1".as_ptr());
            ensure!(!device.is_null(), "Embree did not start");
            let mesh = rtcNewGeometry(device, TRIANGLES);
            for (kind, format, bytes) in buffers {
                let buffer = rtcSetNewGeometryBuffer(mesh, kind, 0, format, 12, bytes.len() / 12);
                ensure!(!buffer.is_null(), "Embree gave no buffer");
                ptr::copy_nonoverlapping(bytes.as_ptr(), buffer.cast(), bytes.len());
            }
            rtcCommitGeometry(mesh);
            let scene = Self { plain: rtcNewScene(device), filtered: rtcNewScene(device) };
            rtcSetSceneBuildQuality(scene.plain, HIGH_QUALITY);
            rtcSetSceneFlags(scene.filtered, CONTEXT_FILTER);
            for scene in [scene.plain, scene.filtered] {
                rtcAttachGeometry(scene, mesh);
                rtcCommitScene(scene);
            }
            rtcReleaseGeometry(mesh);
            let error = rtcGetDeviceError(device);
            rtcReleaseDevice(device);
            ensure!(error == 0, "Embree failed with error {error}");
            Ok(scene)
        }
    }

    fn is_occluded(&self, ends: [Vec3; 2]) -> bool {
        let (mut ray, mut context) = Self::query(ends);
        // SAFETY: the scene is committed, and a `RayHit` starts with the `RTCRay` that this call takes.
        unsafe { rtcOccluded1(self.plain, &raw mut context, &raw mut ray) };
        // Embree marks an occluded ray by setting its far end to minus infinity.
        ray.far < 0.0
    }

    fn query([from, to]: [Vec3; 2]) -> (RayHit, Context) {
        let ray = RayHit {
            origin: from.to_array(),
            near: 0.0,
            direction: (to - from).to_array(),
            time: 0.0,
            far: 1.0,
            mask_id_flags: [u32::MAX, 0, 0],
            normal_uv: [0.0; 5],
            primitive: NO_ID,
            geometry: NO_ID,
            instance: NO_ID,
        };
        (ray, Context { flags: 0, filter: None, instance: NO_ID, min_width: 0.0, found: ptr::null_mut() })
    }

    fn cast(&self, ends: [Vec3; 2], found: Option<&mut Vec<f32>>) -> Option<f32> {
        let (mut ray, mut context) = Self::query(ends);
        let scene = if found.is_some() { self.filtered } else { self.plain };
        if let Some(found) = found {
            context.filter = Some(collect);
            context.found = ptr::from_mut(found).cast();
        }
        // SAFETY: the scene is committed, and both structures have the layout that Embree declares.
        unsafe { rtcIntersect1(scene, &raw mut context, &raw mut ray) };
        (ray.geometry != NO_ID).then_some(ray.far)
    }
}

unsafe extern "C" fn collect(arguments: &FilterArguments) {
    // SAFETY: Embree calls this only from `cast`, with the one ray and the context that were given there.
    unsafe {
        (*(*arguments.context).found.cast::<Vec<f32>>()).push((*arguments.ray).far);
        *arguments.valid = 0;
    }
}

impl RayCaster for Scene {
    fn first(&self, ends: [Vec3; 2]) -> Option<f32> {
        self.cast(ends, None)
    }

    fn count_occluded(&self, segments: &[[Vec3; 2]]) -> usize {
        segments.iter().filter(|&&ends| self.is_occluded(ends)).count()
    }

    fn all(&self, ends: [Vec3; 2], found: &mut Vec<f32>) {
        found.clear();
        self.cast(ends, Some(found));
        found.sort_unstable_by(f32::total_cmp);
    }
}

impl Drop for Scene {
    fn drop(&mut self) {
        // SAFETY: this owns both scenes.
        unsafe {
            rtcReleaseScene(self.plain);
            rtcReleaseScene(self.filtered);
        }
    }
}
