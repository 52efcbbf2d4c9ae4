//! Maps as files. `svg` and `dot` draw a scene that `output::layout` has laid out, with the same
//! `style` and `tooltips`. `tier_plot` leaves the layout to Graphviz.

pub(crate) mod dot;
mod picture;
mod style;
pub(crate) mod svg;
pub(crate) mod tier_plot;
mod tooltips;

pub(crate) use picture::Picture;
