//! The native part of the Godot 4 add-on: a thin layer of nodes over tickshot's public client API.
//!
//! The comments on classes, properties, methods and signals are Godot's in-editor help, so they refer to each other
//! in Godot's notation, such as `[method join]`.

mod client;
mod convert;
mod editor;
mod enums;
mod files;
mod map;
mod source;
mod values;
mod world;

use godot::init::{ExtensionLibrary, InitStage};

struct Extension;

#[allow(unsafe_code)]
mod entry_point {
    use super::*;

    // SAFETY: The add-on calls Godot only from the thread on which Godot called it. Its own threads get plain data.
    #[godot::init::gdextension(entry_symbol = tickshot_init)]
    unsafe impl ExtensionLibrary for Extension {
        fn on_stage_init(stage: InitStage) {
            if stage == InitStage::Scene {
                enums::register();
            }
        }

        fn on_stage_deinit(stage: InitStage) {
            if stage == InitStage::Scene {
                source::join_abandoned_tasks();
            }
        }
    }
}
