//! Carries calls to Feishu's tasks and contacts.

use pa24_feishu::{self as feishu, tasks as wire};

use super::feishu::{Outcome, converted};
use crate::engine::Call;
use crate::wit::contacts::{self, Contact};
use crate::wit::feishu_tasks::{Details, Draft, Due, Edit, Found, Host, Member, Selection, Task};

impl Call {
    pub(super) async fn acting<T, F>(&mut self, as_owner: bool, call: impl FnOnce(feishu::Client) -> F) -> Outcome<T>
    where
        F: Future<Output = Result<T, feishu::Error>>,
    {
        let owner = self.owner_token();
        self.with_client(|client| call(if as_owner { client.as_owner(owner) } else { client })).await
    }
}

impl Host for Call {
    async fn create(&mut self, Draft { title, notes, due, members, task_list, mark }: Draft) -> Outcome<Task> {
        let draft = wire::Draft { title, notes, due: due.map(Due::into), members: converted(members), task_list, mark };
        self.with_client(|client| async move { client.create_task(&draft).await.map(Task::from) }).await
    }

    async fn read(&mut self, guid: String, as_owner: bool) -> Outcome<Found> {
        self.acting(as_owner, |client| async move { client.read_task(&guid).await.map(Found::from) }).await
    }

    async fn change(&mut self, guid: String, edits: Vec<Edit>, as_owner: bool) -> Outcome<Found> {
        let edits = converted(edits);
        self.acting(as_owner, |client| async move { client.change_task(&guid, &edits).await.map(Found::from) }).await
    }

    async fn set_members(&mut self, guid: String, members: Vec<Member>, add: bool, as_owner: bool) -> Outcome<Found> {
        let members = converted(members);
        let call = |client: feishu::Client| async move { client.set_task_members(&guid, &members, add).await };
        Ok(self.acting(as_owner, call).await?.map(Found::from))
    }

    async fn delete(&mut self, guid: String, as_owner: bool) -> Outcome<()> {
        self.acting(as_owner, |client| async move { client.delete_task(&guid).await }).await
    }

    async fn select(&mut self, selection: Selection) -> Outcome<Vec<Task>> {
        let as_owner = matches!(selection, Selection::OwnersOpen | Selection::OwnersDone);
        let call = |client: feishu::Client| async move {
            match selection {
                Selection::OpenIn(list) => client.tasks_in(&list, None).await,
                Selection::MadeIn((list, since)) => client.tasks_in(&list, Some(since)).await,
                Selection::OwnersOpen => client.own_tasks(false).await,
                Selection::OwnersDone => client.own_tasks(true).await,
            }
        };
        Ok(self.acting(as_owner, call).await?.map(converted))
    }

    async fn subscribe(&mut self, as_owner: bool) -> Outcome<()> {
        self.acting(as_owner, |client| async move { client.subscribe_to_tasks().await }).await
    }
}

impl contacts::Host for Call {
    async fn search(&mut self, name: String) -> Outcome<Vec<Contact>> {
        let found = self.acting(true, |client| async move { client.search_contacts(&name).await }).await?;
        let contact = |feishu::Contact { id, name, departments }| Contact { id, name, departments };
        Ok(found.map(|found| found.into_iter().map(contact).collect()))
    }

    async fn owner_name(&mut self) -> Outcome<String> {
        self.acting(true, |client| async move { client.own_name().await }).await
    }
}

impl From<wire::Found> for Found {
    fn from(found: wire::Found) -> Found {
        match found {
            wire::Found::Task(task) => Found::Task((*task).into()),
            wire::Found::Gone => Found::Gone,
            wire::Found::Forbidden(cause) => Found::Forbidden(cause),
        }
    }
}

impl From<wire::Task> for Task {
    fn from(wire::Task { guid, title, due, completed_at, members, details }: wire::Task) -> Task {
        let member = |wire::Member { id, name, is_assignee }| Member { id, name, is_assignee };
        Task {
            guid,
            title,
            due: due.map(|wire::Due { at, all_day }| Due { at, all_day }),
            completed_at,
            members: members.into_iter().map(member).collect(),
            details: details.map(|wire::Details { notes, mark, creator, lists, reminds, repeats }| Details {
                notes,
                mark,
                creator,
                lists,
                reminds,
                repeats,
            }),
        }
    }
}

impl From<Due> for wire::Due {
    fn from(Due { at, all_day }: Due) -> wire::Due {
        wire::Due { at, all_day }
    }
}

impl From<Member> for wire::Member {
    fn from(Member { id, name, is_assignee }: Member) -> wire::Member {
        wire::Member { id, name, is_assignee }
    }
}

impl From<Edit> for wire::Edit {
    fn from(edit: Edit) -> wire::Edit {
        match edit {
            Edit::Title(title) => wire::Edit::Title(title),
            Edit::Notes(notes) => wire::Edit::Notes(notes),
            Edit::Due(due) => wire::Edit::Due(due.map(Due::into)),
            Edit::CompletedAt(at) => wire::Edit::CompletedAt(at),
        }
    }
}
