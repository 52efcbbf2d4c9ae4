//! Points, rectangles and curves, in pixels. `x` grows to the right, and `y` downwards.

use serde::{Serialize, Serializer};

/// Division that rounds up, for numbers that are not negative.
pub(super) fn div_ceil(dividend: i32, divisor: i32) -> i32 {
    (dividend + divisor - 1) / divisor
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Point {
    pub x: i32,
    pub y: i32,
}

impl Point {
    pub const fn new(x: i32, y: i32) -> Self {
        Self { x, y }
    }
}

/// As `[x, y]`.
impl Serialize for Point {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        [self.x, self.y].serialize(serializer)
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub(crate) struct Rect {
    /// The left edge.
    pub x: i32,
    /// The top edge.
    pub y: i32,
    pub width: i32,
    pub height: i32,
}

impl Rect {
    pub fn centred(centre: Point, width: i32, height: i32) -> Self {
        Self {
            x: centre.x - width / 2,
            y: centre.y - height / 2,
            width,
            height,
        }
    }

    /// The smallest rectangle that holds them all.
    pub fn around(rects: impl IntoIterator<Item = Self>) -> Self {
        rects.into_iter().reduce(Self::union).unwrap_or_default()
    }

    /// The smallest rectangle that holds both.
    pub fn union(self, other: Self) -> Self {
        let x = self.x.min(other.x);
        let y = self.y.min(other.y);
        Self {
            x,
            y,
            width: self.right().max(other.right()) - x,
            height: self.bottom().max(other.bottom()) - y,
        }
    }

    pub fn centre(self) -> Point {
        Point::new(self.x + self.width / 2, self.y + self.height / 2)
    }

    pub fn right(self) -> i32 {
        self.x + self.width
    }

    pub fn bottom(self) -> i32 {
        self.y + self.height
    }

    /// With a margin added on every side.
    pub fn grown(self, margin: i32) -> Self {
        Self {
            x: self.x - margin,
            y: self.y - margin,
            width: self.width + 2 * margin,
            height: self.height + 2 * margin,
        }
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.x < other.right()
            && other.x < self.right()
            && self.y < other.bottom()
            && other.y < self.bottom()
    }
}

/// A cubic Bézier curve. It leaves `start` towards `start_control`, and reaches `end` from the
/// direction of `end_control`.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Curve {
    pub start: Point,
    pub start_control: Point,
    pub end_control: Point,
    pub end: Point,
}

impl Curve {
    pub fn points(self) -> [Point; 4] {
        [self.start, self.start_control, self.end_control, self.end]
    }

    /// The point at `t`, which runs from 0 at the start to 1 at the end.
    pub fn point_at(self, t: f32) -> Point {
        // The Bernstein polynomials of degree 3.
        let weights = [
            (1.0 - t).powi(3),
            3.0 * t * (1.0 - t).powi(2),
            3.0 * t * t * (1.0 - t),
            t.powi(3),
        ];
        let mut x = 0.0_f32;
        let mut y = 0.0_f32;
        for (point, weight) in self.points().into_iter().zip(weights) {
            x += point.x as f32 * weight;
            y += point.y as f32 * weight;
        }
        Point::new(x.round() as i32, y.round() as i32)
    }
}

/// As a list of its four points.
impl Serialize for Curve {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.points().serialize(serializer)
    }
}
