//! What a map format is given to draw.

use crate::{
    model::Fabric,
    output::layout::{Frame, FrameKind, Scene},
};

/// A scene, with the fabric that its tooltips come from.
pub(crate) struct Picture<'a> {
    pub fabric: &'a Fabric,
    pub scene: Scene,
}

impl<'a> Picture<'a> {
    /// The frames with their indexes, in the order to draw them: blocks lie on top of the others.
    pub(super) fn frames_from_the_back(&self) -> Vec<(usize, &Frame)> {
        let mut frames: Vec<_> = self.scene.frames.iter().enumerate().collect();
        frames.sort_by_key(|(_, frame)| frame.kind == FrameKind::Block);
        frames
    }
}
