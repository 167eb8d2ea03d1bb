//! Tells apart the guards of one `scope!` that a task has open at once.

use instr_trace::model::SiteId;

/// What pairs the entry of a guard with its exit, among those of its call site and task.
#[derive(Clone, Copy)]
pub(crate) enum GuardKey {
    /// No other guard that lacks a number is open. So its records need no field, and stay short.
    First(SiteBit),
    Numbered(u32),
}

/// A call site's place in [`OpenGuards`]. Sites that share one only number more of their guards.
#[derive(Clone, Copy)]
pub(crate) struct SiteBit(u8);

impl SiteBit {
    #[inline(always)]
    fn of(site: SiteId) -> Self {
        Self((site.0 % u64::BITS) as u8)
    }

    #[inline(always)]
    fn mask(self) -> u64 {
        1 << self.0
    }
}

#[derive(Clone, Copy)]
pub(crate) struct OpenGuards {
    /// The call sites that have a `First` guard. One that another task drops leaves its bit set.
    sites: u64,
    last_number: u32,
}

impl OpenGuards {
    pub const NONE: Self = Self { sites: 0, last_number: 0 };

    #[inline(always)]
    pub fn has(&self, site: SiteId) -> bool {
        self.sites & SiteBit::of(site).mask() != 0
    }

    #[inline(always)]
    pub fn open(&mut self, site: SiteId) -> GuardKey {
        if self.has(site) {
            self.last_number = self.last_number.wrapping_add(1);
            return GuardKey::Numbered(self.last_number);
        }
        self.sites |= SiteBit::of(site).mask();
        GuardKey::First(SiteBit::of(site))
    }

    #[inline(always)]
    pub fn close(&mut self, site: SiteBit) {
        self.sites &= !site.mask();
    }
}
