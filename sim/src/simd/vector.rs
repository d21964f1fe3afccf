//! Eight 3D points at once, both in memory and in registers.

use std::ops::{Add, Mul, Sub};

use bytemuck::{Pod, Zeroable};
use glam::Vec3;

use super::{LANES, Lanes};

/// Eight points in memory, stored as a structure of arrays.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C, align(32))]
pub(crate) struct Points(pub [[f32; LANES]; 3]);

impl Points {
    pub fn splat(point: Vec3) -> Self {
        Self(point.to_array().map(|value| [value; LANES]))
    }

    #[inline(always)]
    pub fn get(&self, lane: usize) -> Vec3 {
        Vec3::new(self.0[0][lane], self.0[1][lane], self.0[2][lane])
    }

    #[inline(always)]
    pub fn set(&mut self, lane: usize, point: Vec3) {
        [self.0[0][lane], self.0[1][lane], self.0[2][lane]] = point.to_array();
    }

    #[inline(always)]
    pub fn load<L: Lanes>(&self) -> Vector<L> {
        Vector { x: L::load(&self.0[0]), y: L::load(&self.0[1]), z: L::load(&self.0[2]) }
    }
}

/// Eight points in registers, for arithmetic.
#[derive(Clone, Copy)]
pub(crate) struct Vector<L> {
    pub x: L,
    pub y: L,
    pub z: L,
}

impl<L: Lanes> Vector<L> {
    #[inline(always)]
    pub fn splat(point: Vec3) -> Self {
        Self { x: L::splat(point.x), y: L::splat(point.y), z: L::splat(point.z) }
    }

    #[inline(always)]
    pub fn store(self) -> Points {
        Points([self.x.to_array(), self.y.to_array(), self.z.to_array()])
    }

    #[inline(always)]
    pub fn length(self) -> L {
        (self.x * self.x + self.y * self.y + self.z * self.z).sqrt()
    }

    #[inline(always)]
    pub fn dot(self, other: Self) -> L {
        self.x * other.x + self.y * other.y + self.z * other.z
    }

    #[inline(always)]
    pub fn cross(self, other: Self) -> Self {
        Self {
            x: self.y * other.z - self.z * other.y,
            y: self.z * other.x - self.x * other.z,
            z: self.x * other.y - self.y * other.x,
        }
    }

    #[inline(always)]
    pub fn min(self, other: Self) -> Self {
        Self { x: self.x.min(other.x), y: self.y.min(other.y), z: self.z.min(other.z) }
    }

    #[inline(always)]
    pub fn max(self, other: Self) -> Self {
        Self { x: self.x.max(other.x), y: self.y.max(other.y), z: self.z.max(other.z) }
    }

    /// Returns the mask of the lanes that are less than or equal to `other` along every axis.
    #[inline(always)]
    pub fn le(self, other: Self) -> L {
        self.x.le(other.x) & self.y.le(other.y) & self.z.le(other.z)
    }
}

impl<L: Lanes> Add for Vector<L> {
    type Output = Self;
    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self { x: self.x + other.x, y: self.y + other.y, z: self.z + other.z }
    }
}

impl<L: Lanes> Sub for Vector<L> {
    type Output = Self;
    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self { x: self.x - other.x, y: self.y - other.y, z: self.z - other.z }
    }
}

impl<L: Lanes> Mul<L> for Vector<L> {
    type Output = Self;
    #[inline(always)]
    fn mul(self, scale: L) -> Self {
        Self { x: self.x * scale, y: self.y * scale, z: self.z * scale }
    }
}
