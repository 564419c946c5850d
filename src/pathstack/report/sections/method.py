"""How the stack was made: its members, the steps of its paths, and the guarantee."""

import numpy as np

from pathstack.fitted_stack import FittedStack
from pathstack.report.blocks import Heading, Paragraph, Table, TextBlock
from pathstack.report.measures import get_loss_name
from pathstack.report.members import (
    PathSteps,
    find_best_path_members,
    format_member_name,
    list_path_steps,
    sort_members_by_weight,
)
from pathstack.report.sections import MAX_LISTED_ROWS, build_omission_note
from pathstack.utils.number_format import format_number

_EXTRA_STEP_COUNT = 10  # listed after the last step that is used


def build_method_sections(stack: FittedStack) -> list[TextBlock]:
    paths = list_path_steps(stack)
    blocks = [*_build_members(stack), *_build_best_path_members(stack)]
    for steps in paths:
        is_nested = stack.members.is_nested[steps.members].all()
        if is_nested and (steps.multipliers.any() or len(paths) == 1):
            blocks += _build_steps(stack, steps)
    return blocks + _build_guarantee(stack)


def _get_error_header(stack: FittedStack) -> str:
    return f"{'CV' if stack.theory is None else 'Estimated'} {get_loss_name(stack.loss)}"


def _format_member(stack: FittedStack, member: int) -> list[str]:
    return [format_member_name(stack, member), format_number(stack.errors[member])]


def _build_members(stack: FittedStack) -> list[TextBlock]:
    used = sort_members_by_weight(stack)
    shown = np.sort(used[:MAX_LISTED_ROWS])
    rows = [[*_format_member(stack, member), f"{stack.weights[member]:.3f}"] for member in shown]
    return [
        Heading(f"Members with weight: {len(used):,} of {len(stack.weights):,}"),
        Table(["Member", _get_error_header(stack), "Weight"], rows, "<>>"),
        *build_omission_note(len(used) - len(shown), "members_"),
    ]


def _build_best_path_members(stack: FittedStack) -> list[TextBlock]:
    best_members = find_best_path_members(stack, min_size=2)[:MAX_LISTED_ROWS]
    if len(best_members) < 2:
        return []
    rows = [_format_member(stack, member) for member in best_members]
    return [
        Heading("Best member of each path"),
        Table(["Member", _get_error_header(stack)], rows, "<>"),
    ]


def _build_steps(stack: FittedStack, steps: PathSteps) -> list[TextBlock]:
    members, chain = stack.members, np.append(0, steps.members)
    added_dof, decreases = np.diff(members.size[chain]), -np.diff(members.rss[chain])
    shown_count = min(steps.used_count + _EXTRA_STEP_COUNT, MAX_LISTED_ROWS)
    rows = [
        [
            members.label[member],
            format_number(added_dof[step]),
            format_number(decreases[step]),
            f"{steps.multipliers[step]:.3f}",
            "yes" if step < steps.selected_count else "no",
        ]
        for step, member in enumerate(steps.members[:shown_count])
    ]
    decrease_header = f"{'RSS' if stack.loss.is_least_squares else 'Deviance'} decrease"
    return [
        Heading(f"Steps of the {steps.path} path"),
        Table(["Step", "df", decrease_header, "Multiplier", "In best member"], rows, "<>>><"),
        *build_omission_note(len(steps.members) - shown_count, "members_"),
    ]


def _build_guarantee(stack: FittedStack) -> list[TextBlock]:
    theory = stack.theory
    if theory is None:
        if not (stack.loss.is_least_squares and stack.members.is_nested.any()):
            return []
        text = "The guarantee does not cover this fit: its weights come from cross-validation."
        return [Paragraph(text, "note")]
    if theory.unmet_assumption:
        text = f"The guarantee does not cover this fit, because {theory.unmet_assumption}."
    else:
        text = (
            "The guarantee covers this fit: under Gaussian noise, the stack's expected MSE is "
            "below the best single member's. The estimated lower bound on the gain is "
            f"{format_number(theory.bound)}, in MSE."
        )
    assumption = (
        "It assumes that the noise variance is known; here that is "
        f"{format_number(theory.noise_variance)} ({theory.noise_source}), with lambda = "
        f"{format_number(theory.criterion)}."
    )
    return [Heading("Guarantee"), Paragraph(f"{text} {assumption}")]
