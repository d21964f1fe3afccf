//! The read-only objects that the client returns. Each is a copy that was made in one frame.

/// Declares a class whose fields are read-only properties.
macro_rules! value_class {
    ($(#[doc = $doc:tt])+ $name:ident { $($(#[doc = $field_doc:tt])+ $field:ident: $type:ty,)+ }) => {
        $(#[doc = $doc])+
        #[derive(GodotClass)]
        #[class(no_init)]
        pub struct $name {
            $($(#[doc = $field_doc])+ #[var(no_set)] pub $field: $type,)+
        }
    };
}

mod map;
mod match_state;
mod player;
mod pose;

pub use map::*;
pub use match_state::*;
pub use player::*;
pub use pose::*;
