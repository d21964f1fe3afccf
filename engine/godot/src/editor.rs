//! Starts the add-on's editor tools.

use godot::classes::{EditorPlugin, GDScript, IEditorPlugin};
use godot::prelude::*;

const TOOLS_SCRIPT: &str = "res://addons/tickshot/editor/tools.gd";

/// Godot enables a native plugin by itself, so a project cannot be exported without its maps by mistake. The tools
/// are written in GDScript.
#[derive(GodotClass)]
#[class(tool, init, internal, base = EditorPlugin)]
struct TickshotEditorPlugin {
    base: Base<EditorPlugin>,
}

#[godot_api]
impl IEditorPlugin for TickshotEditorPlugin {
    fn ready(&mut self) {
        match try_load::<GDScript>(TOOLS_SCRIPT) {
            Ok(mut script) => {
                let tools = script.instantiate(&[]).to::<Gd<Node>>();
                self.base_mut().add_child(&tools);
            }
            Err(_) => godot_error!(
                "{TOOLS_SCRIPT} is missing. The tickshot add-on must be in res://addons/tickshot."
            ),
        }
    }
}
