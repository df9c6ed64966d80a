//! Tables, plots and a page, all made from a [`Table`](super::Table).

mod html;
mod plot;
mod sheet;
mod summary;

pub use self::html::html;
pub use self::plot::{cactus, scatter};
pub use self::sheet::Sheet;
pub use self::summary::Summary;

/// A time, for people.
pub(super) fn seconds(time: f64) -> String {
    if time < 0.9995 { format!("{:.0} ms", time * 1e3) } else { format!("{time:.2} s") }
}
