//! Setting an app up, and the owner's login.

mod device;
mod inspect;
mod login;
mod places;
mod registration;

pub use device::{Invitation, Poll};
pub use inspect::{Scopes, Subscription, Subscriptions};
pub use login::{Refresh, UserToken};
pub use places::Place;
pub use registration::{Blueprint, Registered, Registrar};

/// Where one brand's Open Platform and accounts are.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hosts {
    pub open: String,
    pub accounts: String,
}

impl Hosts {
    pub fn feishu() -> Hosts {
        Hosts { open: "https://open.feishu.cn".into(), accounts: "https://accounts.feishu.cn".into() }
    }

    pub fn lark() -> Hosts {
        Hosts { open: "https://open.larksuite.com".into(), accounts: "https://accounts.larksuite.com".into() }
    }

    /// Any address but the two brands' own serves the accounts too.
    pub fn at(base_url: &str) -> Hosts {
        let base = base_url.trim_end_matches('/');
        let known = [Hosts::feishu(), Hosts::lark()].into_iter().find(|hosts| hosts.open.eq_ignore_ascii_case(base));
        known.unwrap_or_else(|| Hosts { open: base.into(), accounts: base.into() })
    }
}

#[cfg(test)]
mod tests {
    use super::Hosts;

    #[test]
    fn accounts_follow_the_base_url() {
        assert_eq!(Hosts::at("https://open.larksuite.com/").accounts, "https://accounts.larksuite.com");
        assert_eq!(Hosts::at("https://open.feishu.cn").accounts, "https://accounts.feishu.cn");
        assert_eq!(Hosts::at("http://127.0.0.1:1/").accounts, "http://127.0.0.1:1");
    }
}
