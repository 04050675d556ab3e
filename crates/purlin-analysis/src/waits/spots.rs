//! One numbering for MPI call sites and all other regions.

use super::Spot;
use crate::Analysis;
use purlin_format::records::{Paradigm, Role};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// An index in [`Spots`].
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct SpotId(u32);

impl SpotId {
    /// Outside all regions, or in a gap.
    pub const NONE: SpotId = SpotId(0);

    pub fn of_region(region: u32) -> SpotId {
        SpotId(region + 1)
    }

    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// What the pass asks of a spot.
#[derive(Clone, Copy, Default)]
pub struct Traits {
    pub paradigm: Paradigm,
    pub role: Role,
    /// Whether it returns only when its operations have completed.
    pub blocks: bool,
    pub is_probe: bool,
}

/// None, then the regions, then the sites.
pub struct Spots {
    spots: Vec<Arc<Spot>>,
    traits: Vec<Traits>,
    regions: u32,
}

impl Spots {
    pub fn of(analysis: &Analysis) -> Spots {
        let regions = &analysis.regions().list;
        let mut all = vec![(Spot::default(), Traits::default())];
        all.extend(regions.iter().enumerate().map(|(index, region)| {
            let (name, file) = (Some(region.name.clone()), region.file.clone());
            let spot =
                Spot { name, file, line: region.line, region: Some(index), ..Spot::default() };
            (spot, Traits::of(&region.name, region.paradigm, region.role))
        }));
        let mut sites = Vec::from_iter(analysis.sites.shared());
        sites.sort_by_key(|site| site.number);
        all.extend(sites.into_iter().map(|site| {
            let spot = Spot {
                name: Some(site.call.clone()),
                function: site.function(),
                file: site.file(),
                line: site.line(),
                site: Some(site.clone()),
                region: None,
            };
            (spot, Traits::of(&site.call, Paradigm::Mpi, site.role))
        }));
        let (spots, traits) = all.into_iter().map(|(spot, it)| (Arc::new(spot), it)).unzip();
        Spots { spots, traits, regions: regions.len() as u32 }
    }

    pub fn of_site(&self, number: u32) -> SpotId {
        SpotId(self.regions + number)
    }

    pub fn all(&self) -> &[Arc<Spot>] {
        &self.spots
    }

    pub fn find(&self, id: SpotId) -> Option<&Arc<Spot>> {
        self.spots.get(id.index())
    }

    pub fn get(&self, id: SpotId) -> &Arc<Spot> {
        &self.spots[id.index()]
    }

    #[inline]
    pub fn traits(&self, id: SpotId) -> Traits {
        self.traits[id.index()]
    }
}

impl Traits {
    fn of(name: &str, paradigm: Paradigm, role: Role) -> Traits {
        const PROMPT: [&str; 5] = ["MPI_Test", "MPI_Is", "MPI_Bsend", "MPI_Request_", "MPI_Start"];
        let blocks = !PROMPT.iter().any(|start| name.starts_with(start));
        Traits { paradigm, role, blocks, is_probe: matches!(name, "MPI_Probe" | "MPI_Mprobe") }
    }
}
