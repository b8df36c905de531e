//! Joins Feishu's calendars to the component.

use pa24_feishu::Error;
use pa24_feishu::calendar as wire;

use super::feishu::{Outcome, converted};
use crate::engine::Call;
use crate::wit::feishu_calendar::{
    Attendee as Guest, AttendeeKind as GuestKind, Content, EventId, Fields, Host, Item, Listing, Place, Span, Time,
};

impl Call {
    async fn on<T, F>(&mut self, place: Place, call: impl FnOnce(wire::Calendar) -> F) -> Outcome<T>
    where
        F: Future<Output = Result<T, Error>>,
    {
        self.acting(place.as_owner, |client| call(wire::Calendar { client, id: place.calendar })).await
    }
}

impl Host for Call {
    async fn primary(&mut self, as_owner: bool) -> Outcome<String> {
        self.acting(as_owner, |client| async move { client.primary_calendar().await }).await
    }

    async fn subscribe(&mut self, place: Place) -> Outcome<()> {
        self.on(place, |calendar| async move { calendar.subscribe().await }).await
    }

    async fn changes(&mut self, place: Place, token: Option<String>, anchor: i64) -> Outcome<Listing> {
        let listing = self.on(place, |calendar| async move { calendar.changes(token, anchor).await }).await?;
        Ok(listing.map(|wire::Listing { items, token, whole }| Listing { items: converted(items), token, whole }))
    }

    async fn occurrences(&mut self, place: Place, start: i64, end: i64) -> Outcome<Vec<Item>> {
        self.on(place, |calendar| async move { calendar.occurrences(start, end).await.map(converted) }).await
    }

    async fn get(&mut self, place: Place, id: EventId) -> Outcome<Option<Item>> {
        self.on(place, |calendar| async move { Ok(calendar.get(&id.into()).await?.map(Item::from)) }).await
    }

    async fn create(&mut self, place: Place, fields: Fields, key: String) -> Outcome<Item> {
        self.on(place, |calendar| async move { calendar.create(&fields.into(), &key).await.map(Item::from) }).await
    }

    async fn update(&mut self, place: Place, id: EventId, fields: Fields) -> Outcome<Item> {
        self.on(place, |calendar| async move { calendar.update(&id.into(), &fields.into()).await.map(Item::from) })
            .await
    }

    async fn delete(&mut self, place: Place, id: EventId) -> Outcome<()> {
        self.on(place, |calendar| async move { calendar.delete(&id.into()).await }).await
    }

    async fn guests(&mut self, place: Place, id: EventId) -> Outcome<Vec<Guest>> {
        self.on(place, |calendar| async move { calendar.guests(&id.into()).await.map(converted) }).await
    }

    async fn invite(&mut self, place: Place, id: EventId, people: Vec<String>) -> Outcome<()> {
        self.on(place, |calendar| async move { calendar.invite(&id.into(), &people).await }).await
    }

    async fn uninvite(&mut self, place: Place, id: EventId, people: Vec<String>) -> Outcome<()> {
        self.on(place, |calendar| async move { calendar.uninvite(&id.into(), &people).await }).await
    }

    async fn busy(&mut self, as_owner: bool, person: String, start: i64, end: i64) -> Outcome<Vec<(i64, i64)>> {
        self.acting(as_owner, |client| async move { client.busy_times(&person, start, end).await }).await
    }
}

impl From<EventId> for wire::EventId {
    fn from(EventId { uid, original }: EventId) -> wire::EventId {
        wire::EventId { uid, original }
    }
}

impl From<Fields> for wire::Fields {
    fn from(Fields { title, span, location, description, free, rrule }: Fields) -> wire::Fields {
        let time = |time| match time {
            Time::At(at) => wire::Time::At(at),
            Time::Day(day) => wire::Time::Day(day),
        };
        let span = span.map(|Span { start, end, zone }| wire::Span { start: time(start), end: time(end), zone });
        wire::Fields { title, span, location, description, free, rrule }
    }
}

impl From<wire::Item> for Item {
    fn from(wire::Item { id, content, organizer }: wire::Item) -> Item {
        let time = |time| match time {
            wire::Time::At(at) => Time::At(at),
            wire::Time::Day(day) => Time::Day(day),
        };
        let content = content.map(|wire::Content { title, span, location, description, free, rrule }| {
            let span = Span { start: time(span.start), end: time(span.end), zone: span.zone };
            Content { title, span, location, description, free, rrule }
        });
        Item { id: EventId { uid: id.uid, original: id.original }, content, organizer }
    }
}

impl From<wire::Guest> for Guest {
    fn from(wire::Guest { kind, id, name, organizes }: wire::Guest) -> Guest {
        let kind = match kind {
            wire::GuestKind::Person => GuestKind::Person,
            wire::GuestKind::Email => GuestKind::Email,
            wire::GuestKind::Group => GuestKind::Group,
        };
        Guest { kind, id, name, organizes }
    }
}
