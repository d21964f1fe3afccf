//! Tests the library through its public interface.

mod arena;
mod bandwidth;
mod clocks;
mod content_layout;
mod control;
mod cover;
mod doors;
mod drive_modes;
mod fog_of_war;
mod harness;
mod killcam;
mod map_traversal;
mod prediction;
mod reconnection;
mod recording;
mod replication;
mod rules;
mod seeds;
mod shooting;
mod side_channels;
mod spectators;
mod surfaces;
mod telemetry;
mod weapons;
mod world;
mod world_view;
