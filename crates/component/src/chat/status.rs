//! 最近在忙什么, 状态, status.

use super::words::{CLOSERS, OPENERS, Piece, Words};

const ASKS: Words = "状态|现状|近况|简况|每日简况|在忙什么|在忙啥|忙什么|忙啥|在忙些什么|忙些什么|忙了什么|忙了些什么|忙了啥|status|daily brief|what have i been doing|what have i been up to|what have i been working on|what's pending|what’s pending|whats pending|what is pending|anything pending|what have i been doing and what is pending|what have i been doing and what's pending";
const BEFORE: Words = "查看|查|看看|看|一下|下|我|的|最近|这两天|现在|目前|当前|都|show|me|my|the|current";
const AFTER: Words = "呢|来着|?|？|lately|recently";

/// The line must be the question and no more: 订单状态 and 张三最近在忙什么 are for the model.
pub fn is_asked(line: Piece) -> bool {
    // 你最近在忙什么 is small talk, though 你 may open a request.
    !line.starts("你|您") && line.skip(OPENERS).skip(BEFORE).skip_end(AFTER).skip_end(CLOSERS).skip_end(AFTER).is(ASKS)
}
