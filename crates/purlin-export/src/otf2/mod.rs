//! OTF2, the trace format of Vampir, Scalasca and Score-P.

pub mod encoding;
