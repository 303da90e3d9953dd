//! The stacks of live convergence control tokens.

/// Persistent stacks of live tokens, stored as paths in a tree. A stack is the index of its top node.
pub struct TokenStacks(Vec<StackNode>);

#[derive(Clone, Copy, Default)]
struct StackNode {
    depth: usize,
    parent: usize,
    /// A skew-binary jump pointer, which makes a search logarithmic in `depth`.
    jump: usize,
}

impl TokenStacks {
    pub const EMPTY: usize = 0;

    pub fn new() -> TokenStacks {
        TokenStacks(vec![StackNode::default()])
    }

    pub fn push_token(&mut self, parent: usize) -> usize {
        let parent_node = self.0[parent];
        let jump_node = self.0[parent_node.jump];
        let has_equal_jumps = parent_node.depth - jump_node.depth == jump_node.depth - self.0[jump_node.jump].depth;
        self.0.push(StackNode {
            depth: parent_node.depth + 1,
            parent,
            jump: if has_equal_jumps { jump_node.jump } else { parent },
        });
        self.0.len() - 1
    }

    /// The topmost node that satisfies `predicate`, which must then hold for all nodes below it.
    fn find_topmost(&self, mut node: usize, predicate: impl Fn(usize) -> bool) -> usize {
        while !predicate(node) {
            let StackNode { parent, jump, .. } = self.0[node];
            node = if predicate(jump) { parent } else { jump };
        }
        node
    }

    pub fn contains_node(&self, stack: usize, node: usize) -> bool {
        self.find_topmost(stack, |candidate| candidate <= node) == node
    }

    pub fn intersect_stacks(&self, lhs: usize, rhs: usize) -> usize {
        self.find_topmost(lhs, |node| self.contains_node(rhs, node))
    }
}
