//! Zones, hosts, routers and links.

use instr_trace::journal::{Kind, Payload};

use super::sealed;
use crate::Seconds;
use crate::built_in::Rank;
use crate::built_in::platform::{
    Bandwidth, CoreCount, Host, Latency, NetLink, Router, Speed, Topology, Zone,
};
use crate::registry::{id_of, value_of};
use crate::{Container, ContainerType, Tracer};

/// What a link of the network can connect: a host, a router or another link. It is sealed.
pub trait Endpoint: ContainerType + sealed::SealedEndpoint {}

macro_rules! endpoints {
    ($($kind:ty),*) => {$(
        impl sealed::SealedEndpoint for $kind {}
        impl Endpoint for $kind {}
    )*};
}

endpoints!(Host, Router, NetLink);

impl Tracer {
    /// Creates a zone at the top of the trace.
    #[track_caller]
    pub fn zone(&self, name: impl AsRef<str>) -> Container<Zone> {
        self.create(name)
    }
}

impl Container<Zone> {
    /// Creates a zone inside this one.
    #[track_caller]
    pub fn zone(&self, name: impl AsRef<str>) -> Self {
        self.create(name)
    }

    /// Creates a host of `cores` cores, each of which computes `speed` flop/s.
    #[track_caller]
    pub fn host(&self, name: impl AsRef<str>, speed: f64, cores: u32) -> Container<Host> {
        let host = self.create::<Host>(name);
        let at_creation = Container::<Host>::new(host.handle.at_time_of(&self.handle));
        at_creation.set_speed(speed);
        at_creation.set_cores(cores);
        host
    }

    /// Creates a router.
    #[track_caller]
    pub fn router(&self, name: impl AsRef<str>) -> Container<Router> {
        self.create(name)
    }

    /// Creates a link that carries `bandwidth` bytes/s, with a `latency`.
    #[track_caller]
    pub fn link(
        &self,
        name: impl AsRef<str>,
        bandwidth: f64,
        latency: impl Seconds,
    ) -> Container<NetLink> {
        let link = self.create::<NetLink>(name);
        let at_creation = Container::<NetLink>::new(link.handle.at_time_of(&self.handle));
        at_creation.set_bandwidth(bandwidth);
        at_creation.set_latency(latency);
        link
    }
}

impl Container<Host> {
    /// Changes the flop/s of each core. Open [charges](super::Category::charge) go on at that speed.
    #[track_caller]
    pub fn set_speed(&self, speed: f64) {
        self.handle.set_rate(speed);
        self.set(Speed, speed);
        self.handle.update_charges();
    }

    /// Changes the number of cores.
    #[track_caller]
    pub fn set_cores(&self, cores: u32) {
        self.set(CoreCount, cores.into());
    }

    /// Like [`Tracer::rank`], but creates the rank on this host. From then on, both give it.
    #[track_caller]
    pub fn rank(&self, rank: usize) -> Container<Rank> {
        Container::new(self.handle.rank(id_of::<Rank>(), rank))
    }
}

impl Container<NetLink> {
    /// Changes the bytes/s.
    #[track_caller]
    pub fn set_bandwidth(&self, bandwidth: f64) {
        self.set(Bandwidth, bandwidth);
    }

    /// Changes the latency.
    #[track_caller]
    pub fn set_latency(&self, latency: impl Seconds) {
        self.set(Latency, latency.into_seconds());
    }

    /// Connects the link to a host, a router or another link, with a topology arrow.
    ///
    /// If no arrow comes to the link yet, `end` is its source, and the arrow comes from there.
    /// Otherwise it is a destination. Connecting the same two again does nothing.
    #[track_caller]
    pub fn connect<E: Endpoint>(&self, end: &Container<E>) {
        let (link, end) = (&self.handle, &end.handle.at_time_of(&self.handle));
        if !link.may_meet(end) {
            return;
        }
        let Some((key, is_source)) =
            link.session().directory(|directory| directory.connect(link, end)).flatten()
        else {
            return;
        };
        let (from, to) = if is_source { (end, link) } else { (link, end) };
        let (value, payload) = (value_of(&Topology::Arrow), Payload::of_link(key));
        from.record(Kind::StartLink, value.0, payload.bytes());
        to.record(Kind::EndLink, value.0, payload.bytes());
    }
}
