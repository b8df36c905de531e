-- Effects with the same subject go in order.
ALTER TABLE pa24.outbox ADD subject text;
CREATE INDEX outbox_by_subject ON pa24.outbox (subject, id) WHERE subject IS NOT NULL AND next_try_at IS NOT NULL;

-- One made on the command line has no turn.
ALTER TABLE pa24.proposal ALTER turn DROP NOT NULL, ADD asked_at timestamptz, ADD lang text;
UPDATE pa24.proposal p SET asked_at = t.asked_at, lang = t.lang FROM pa24.turn t WHERE t.id = p.turn;
ALTER TABLE pa24.proposal ALTER asked_at SET NOT NULL;
CREATE INDEX proposal_by_turn ON pa24.proposal (turn);

CREATE INDEX reminder_following ON pa24.reminder ((manner->'follows'->'subject')) WHERE manner ? 'follows';

ALTER TABLE pa24.call ADD alerts boolean NOT NULL DEFAULT false;
