"""The logarithms that compensate a change of the renormalisation and factorisation scales."""

import math
from collections.abc import Collection, Iterator

from pdfreweight.errors import InputError
from pdfreweight.theory.operator import Order, TheoryOperator


def compute_order_factors(
    operator: TheoryOperator, orders: str | None, xi_r: float, xi_f: float
) -> dict[Order, float]:
    """The product of the logarithms for each selected order, where that is not zero."""
    if not (0 < xi_r < math.inf and 0 < xi_f < math.inf):
        raise InputError(f"`xi_r` is {xi_r} and `xi_f` is {xi_f}; they must be positive")
    names = operator.select_orders(orders)
    if (
        (xi_r, xi_f) != (1, 1)
        and not operator.folds_scale_logarithms
        and set(operator.orders) == {Order(0, 0)}
    ):
        raise InputError(
            f"{operator.source} has no terms for scale variations, so its scales cannot be changed"
        )
    factors = {
        order: (2 * math.log(xi_r)) ** order.log_r_power * (2 * math.log(xi_f)) ** order.log_f_power
        for order in operator.orders
        if order.name in names
    }
    return {order: factor for order, factor in factors.items() if factor}


def check_scale_logarithms(
    operator: TheoryOperator, filled_orders: Collection[Order], xi_r: float, xi_f: float
) -> None:
    """Require every logarithm of the varied scales. `filled_orders` are the selected ones with weights."""
    if operator.folds_scale_logarithms:
        return
    for order in sorted(filled_orders):
        for term in _iterate_required_terms(order, operator.orders):
            is_varied = (xi_r != 1 or not term.log_r_power) and (xi_f != 1 or not term.log_f_power)
            if is_varied and term not in filled_orders:
                powers = {"xi_r": term.log_r_power, "xi_f": term.log_f_power}
                logarithm = " ".join(f"ln({name})^{power}" for name, power in powers.items() if power)
                options = " or ".join(f"`{name}`" for name, power in powers.items() if power)
                raise InputError(
                    f"{operator.source} has no terms for scale variations with {logarithm} at the order "
                    f"{order.name}, so the variation would be incomplete; leave {options} at 1"
                )


def _iterate_required_terms(order: Order, all_orders: Collection[Order]) -> Iterator[Order]:
    """At k powers of alpha_s above the leading term: ln(xi_r)^i ln(xi_f)^j with i + j <= k."""
    if order.log_r_power or order.log_f_power:
        return
    leading_power = min(other.alpha_s_power for other in all_orders if other.alpha_power == order.alpha_power)
    loop_count = order.alpha_s_power - leading_power
    for r_power in range(loop_count + 1):
        # ln(xi_r) comes from the running of alpha_s in a lower order, which must contain it.
        if r_power == 0 or r_power < order.alpha_s_power:
            for f_power in range(loop_count - r_power + 1):
                yield order._replace(log_r_power=r_power, log_f_power=f_power)
    is_electroweak = any(other[:2] == (order.alpha_s_power, order.alpha_power - 1) for other in all_orders)
    if is_electroweak and not any(other.log_f_power for other in all_orders):
        yield order._replace(log_f_power=1)
