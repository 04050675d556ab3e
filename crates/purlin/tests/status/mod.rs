//! `purlin status`, and the table `efficiency`.

mod efficiency;
mod hangs;
mod lookalikes;
