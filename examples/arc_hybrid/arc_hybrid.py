"""Arc-hybrid (Kuhlmann, Gómez-Rodríguez and Satta 2011), with the root last in the buffer.

SHIFT         push b, the buffer's first word
LEFT-ARC(r)   add b → s₀ and pop s₀
RIGHT-ARC(r)  add s₁ → s₀ and pop s₀
"""

from transparse import plugin as tp
from transparse.plugin import DEPTH, LENGTH, NONE, ROOT, gold_head, peek

SHIFT, LEFT_ARC, RIGHT_ARC = range(3)
NEXT, MANY_ROOTS = ((tp.REGISTERS, tp.OWN_REGISTERS + k) for k in (1, 2))  # DEPTH has the first


@tp.helper
def get_buffer_word(c, k):
    word = c[NEXT] + k
    return word if word <= c[LENGTH] else ROOT if word == c[LENGTH] + 1 else NONE


@tp.helper
def get_arc_head(c, move):
    return get_buffer_word(c, 0) if move == LEFT_ARC else peek(c, 1)


@tp.helper
def count_lost_arcs(c, move, gold):
    """Count the gold arcs that `move` makes unreachable (Goldberg and Nivre 2013)."""
    count, b, top = 0, get_buffer_word(c, 0), peek(c, 0)
    if move == SHIFT:
        for k in range(c[DEPTH]):
            count += gold_head(gold, peek(c, k)) == b
            count += k > 0 and gold_head(gold, b) == peek(c, k)
        return count + (gold_head(gold, b) == ROOT and top != NONE and not c[MANY_ROOTS])
    for word in range(c[NEXT], c[LENGTH] + 1):
        count += gold_head(gold, word) == top
    head = gold_head(gold, top)
    could_be_root = head == ROOT and (c[DEPTH] == 1 or c[MANY_ROOTS] == 1)
    is_reachable = head >= c[NEXT] or could_be_root or NONE != head == peek(c, 1)
    return count + (is_reachable and head != get_arc_head(c, move))


class ArcHybrid(tp.TreeSystem):
    """Trees, with arc-eager's left arcs and arc-standard's right ones."""

    moves = ("SHIFT", "LEFT-ARC", "RIGHT-ARC")
    fields = tp.STACK + 1
    sequences = ("Stack", "Input")
    focus = (("Stack", 0), ("Stack", 1), ("Input", 0))
    has_costs, keeps_arcs_by = True, "cost"

    def prepare(self, states, sentences):
        states[:, *DEPTH], states[:, *NEXT], states[:, *MANY_ROOTS] = 0, 1, self.many_roots

    @staticmethod
    def is_final(c):
        return c[NEXT] > c[LENGTH] and c[DEPTH] == 0

    @staticmethod
    def why_not(c, move):
        if move == SHIFT:
            return "the buffer has no word left" if c[NEXT] > c[LENGTH] else ""
        if move == LEFT_ARC and c[NEXT] > c[LENGTH] and c[DEPTH] > 1 and not c[MANY_ROOTS]:
            return "only the last word on the stack may be the root"
        return "the stack is too short" if c[DEPTH] < (1 if move == LEFT_ARC else 2) else ""

    @staticmethod
    def arc(c, move):
        return tp.NO_ARC if move == SHIFT else tp.tree_arc(get_arc_head(c, move), peek(c, 0))

    @staticmethod
    def apply(c, move, label):
        if move == SHIFT:
            tp.push(c, c[NEXT])
            c[NEXT] += 1
        else:
            tp.attach(c, get_arc_head(c, move), tp.pop(c), label)

    @staticmethod
    def oracle(c, gold):
        for move in (RIGHT_ARC, LEFT_ARC):
            if c[DEPTH] > (move == RIGHT_ARC) and count_lost_arcs(c, move, gold) == 0:
                return move, tp.gold_label(gold, peek(c, 0))
        return SHIFT, NONE

    @staticmethod
    def cost(c, move, gold):
        return count_lost_arcs(c, move, gold)

    @staticmethod
    def address(c, sequence, k):
        return peek(c, k) if sequence == 0 else get_buffer_word(c, k)
