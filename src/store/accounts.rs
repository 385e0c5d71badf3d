//! Whether each member account could be entered when that was last tried.

use chrono::{NaiveDate, TimeDelta, Utc};
use serde::{Deserialize, Serialize};

use super::sweeps::Sweeps;
use super::table::Item;
use super::{RecordResult, Table};
use crate::model::{CauseId, Time};

pub(super) const PREFIX: &str = "ACCOUNT#";
const KEEP: TimeDelta = TimeDelta::days(90);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct AccountItem {
    pub account: String,
    /// Why the account, or one of its Regions, could not be read.
    #[serde(rename = "barred")]
    pub inaccessible: Option<String>,
    /// The account was entered, and only a Region could not be read.
    #[serde(default)]
    pub is_partly_open: bool,
    pub checked_at: Time,
    /// The last day on which the account was entered after it had been closed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    reopened_on: Option<NaiveDate>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub listing: Option<ListingProgress>,
}

/// How far the latest sweep got in listing the account's stacks.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct ListingProgress {
    pub at: Time,
    pub stacks: usize,
    pub is_complete: bool,
}

impl AccountItem {
    /// The id under which the failure alerts. Regions have their own, so that a Region which stays
    /// closed does not silence the loss of the whole account. An account that closes again is news,
    /// but one that comes and goes alerts only once a day.
    pub(crate) fn cause(&self) -> CauseId {
        let part = match self.reopened_on {
            _ if self.is_partly_open => "/regions".to_owned(),
            Some(day) => format!("/{day}"),
            None => String::new(),
        };
        CauseId::of_account(&format!("{}{part}", self.account))
    }

    pub(super) fn is_closed(&self) -> bool {
        self.inaccessible.is_some() && !self.is_partly_open
    }
}

impl Item for AccountItem {
    fn expires_at(&self) -> Option<Time> {
        Some(self.checked_at + KEEP)
    }
}

/// Without the accounts that `sweeps` shows to have left the organization.
pub(crate) async fn all(table: &Table, sweeps: &Sweeps) -> RecordResult<Vec<AccountItem>> {
    let mut accounts: Vec<AccountItem> = Vec::new();
    for bad_item in table.scan(PREFIX, |item| accounts.push(item)).await? {
        tracing::warn!("{bad_item}");
    }
    accounts.retain(|item| !sweeps.has_left(&item.account, Some(item.checked_at)));
    Ok(accounts)
}

/// Records that a stack was read in the account, if the account is recorded as closed.
pub(crate) async fn record_reopened(table: &Table, account: &str) -> RecordResult<()> {
    let stored = table.get_or_set_aside::<AccountItem>(format!("{PREFIX}{account}")).await?;
    if stored.item.is_some_and(|item| item.is_closed()) {
        record_entered(table, account).await?;
    }
    Ok(())
}

pub(crate) async fn record_entered(table: &Table, account: &str) -> RecordResult<()> {
    change_account(table, account, |item| {
        if item.is_closed() {
            item.reopened_on = Some(item.checked_at.date_naive());
        }
        item.inaccessible = None;
        item.is_partly_open = false;
    })
    .await
    .map(drop)
}

pub(crate) async fn record_inaccessible(
    table: &Table,
    account: &str,
    reason: String,
) -> RecordResult<AccountItem> {
    change_account(table, account, |item| {
        item.inaccessible = Some(reason);
        item.is_partly_open = false;
    })
    .await
}

pub(crate) async fn record_closed_region(
    table: &Table,
    account: &str,
    reason: String,
) -> RecordResult<()> {
    change_account(table, account, |item| {
        item.inaccessible = Some(reason);
        item.is_partly_open = true;
    })
    .await
    .map(drop)
}

pub(crate) async fn record_listing(
    table: &Table,
    account: &str,
    stacks: usize,
    is_complete: bool,
) -> RecordResult<()> {
    let listing = Some(ListingProgress { at: Utc::now(), stacks, is_complete });
    change_account(table, account, |item| item.listing = listing).await.map(drop)
}

async fn change_account(
    table: &Table,
    account: &str,
    change: impl FnOnce(&mut AccountItem),
) -> RecordResult<AccountItem> {
    let key = format!("{PREFIX}{account}");
    let checked_at = Utc::now();
    let new = || AccountItem {
        account: account.to_owned(),
        inaccessible: None,
        is_partly_open: false,
        checked_at,
        reopened_on: None,
        listing: None,
    };
    let mut stored = table.get_or_set_aside(key).await?.or(new);
    stored.item.checked_at = checked_at;
    change(&mut stored.item);
    table.put_unless_changed(&mut stored).await?;
    Ok(stored.item)
}
