"""The names of the fitted terms. To add one, name it here, set it in `describe`, `bonds` or `step`, and refit."""

import numpy as np


def _groups(**groups: str) -> dict[str, str]:
    return {term: group for group, terms in groups.items() for term in terms.split()}


# Of a memory and the cue.
OWN = _groups(
    words="bm25 bm25_rank cover cover_sentence bm25_share cue_phrases title_cover cue_in_title",
    meaning="dense dense_z dense_rank dense_long dense_and_words typical",
    names="subject_named name_in_cue",
    conversation="words_before words_after asked_words window dense_before dense_before2 dense_after asked_dense"
    " thread_words thread_dense thread_mass new_words personal_asked",
    author="by_author by_another author_asks author_answers_words author_answers_dense mentions_author",
    time="in_period refers_to_period wants_time latest outdated updates announces_change",
    salience="length continued later_part is_question opens_thread follows_question first_person mentions_time"
    " has_number wants_number has_names wants_name gives_reason personal_first addressed_second",
)
# Of a memory and one that is already on the path.
TIE = _groups(
    ties="forward forward_steered backward shared shared_steered shared_named shared_many shared_causal"
    " title_in_text title_steered shared_words shared_words_steered shared_title shared_phrases rarest_shared"
    " shared_rare tie_opens tie_prominent tie_near_cue",
)
# Of a memory and the path as a whole.
PATH = _groups(
    words="rest_bm25 rest_capitalised rest_count rest_rare rest_fan rest_cover rest_rarest repeats",
    meaning="rest_dense likeness likeness_last",
    names="subject_open name_open same_subject",
    ties="tie_to_last tied_and_rest tied_and_near",
    conversation="answers adjacent next_but_one same_thread",
    time="earlier later close_in_time",
    distance="bias hop cue_left several asks_when personal path_turn path_reason",
)
STEP = TIE | PATH
GROUP_OF = OWN | STEP
FITTED_GROUPS = tuple(dict.fromkeys(GROUP_OF.values()))
# Terms with no training data. Each is an `Influence` of that name, with stated weights.
STATED_GROUPS = ("links", "authority", "penalty", "base_level", "goal", "utility", "attention", "mood", "noise")
TERM_GROUPS = (*FITTED_GROUPS, "foresight", *STATED_GROUPS)

# More of these is never a reason against a memory, whatever a small sample suggests. The fit holds them above zero.
HELPFUL = _groups(
    words="bm25 bm25_rank cover cover_sentence cue_phrases title_cover cue_in_title rest_bm25 rest_cover rest_rarest",
    meaning="dense dense_z dense_rank rest_dense",
    names="subject_named subject_open name_open",
    setting="answers window asked_words asked_dense thread_words thread_dense by_author in_period refers_to_period",
    ties="forward forward_steered backward shared shared_steered title_in_text title_steered"
    " shared_words shared_phrases rarest_shared shared_rare",
).keys()

# A term's weight is the sum of its weights under each gate that is open.
GATES = ("always", "onward", "turn", "turn_onward", "why", "why_onward", "unembedded")

OWN_TERMS = np.dtype([(term, np.float32) for term in OWN])
STEP_TERMS = np.dtype([(term, np.float32) for term in STEP])
TIE_TERMS = np.dtype([(term, np.float32) for term in TIE])
TIES, OWN_WIDTH, STEP_WIDTH = len(TIE), len(OWN), len(STEP)
