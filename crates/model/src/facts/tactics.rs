//! What each side threatens, could check with, and has to guard. It is all read from the attacks of
//! the pieces where they stand, and from the squares that a checking piece would attack.

use outply_chess::shakmaty::{Bitboard, Square, attacks};

use super::attack_map::Attacks;
use super::board::{
    BISHOP, Board, KING, KNIGHT, PAWN, QUEEN, ROOK, bit, pawn_attacks, piece_attacks, sides,
};

/// The best check that a piece could give, by how few answers it would leave.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Check {
    #[default]
    None,
    /// The piece could be captured.
    Capturable,
    /// That capture would be the only answer.
    OnlyCapturable,
    /// The king would have two squares or more.
    ManyFlights,
    OneFlightOrBlock,
    OneFlight,
    OnlyBlock,
    /// A capture would be the only answer, and the capturing piece could be captured in turn.
    OnlyExchangeable,
    Unanswerable,
}

/// One side's part of [`Tactics`].
#[derive(Default)]
pub struct Side {
    /// Its pieces that are attacked and undefended, attacked by a lower role, or outnumbered.
    pub threatened: Bitboard,
    /// Its two highest threatened pieces, each as its role and the kind of threat, or 0.
    pub threats: [usize; 2],
    /// The square of the first of those.
    pub most_threatened: Bitboard,
    /// Where each role could go without being threatened.
    pub safe: [Bitboard; 6],
    pub best_check: Check,
    pub best_fork: usize,
    /// The squares from which its check would have no answer but a capture.
    mating: Bitboard,
}

/// A position, with all that its facts are read from.
pub struct Tactics {
    pub board: Board,
    pub attacks: [Attacks; 2],
    pub sides: [Side; 2],
    /// What the piece on each square attacks, unless it is a pawn.
    pub reach: [Bitboard; 64],
    /// The best check and the best fork of the piece on each square. A fork is 0 for none, 1 of two
    /// pieces, 2 of the king and a piece, and 3 of the king and the queen.
    pub options: [(Check, u8); 64],
}

impl Tactics {
    #[inline(always)]
    pub fn new(board: Board) -> Self {
        let (reach, options) = ([Bitboard::EMPTY; 64], [(Check::None, 0); 64]);
        let mut tactics =
            Self { board, attacks: Default::default(), sides: Default::default(), reach, options };
        for side in sides() {
            tactics.attacks[side] = Attacks::new(&tactics.board, side, &mut tactics.reach);
        }
        for side in sides() {
            tactics.find_threats(side);
            tactics.find_pawn_checks(side);
            tactics.find_options::<KNIGHT>(side);
            tactics.find_options::<BISHOP>(side);
            tactics.find_options::<ROOK>(side);
            tactics.find_options::<QUEEN>(side);
        }
        tactics
    }

    #[inline(always)]
    fn find_threats(&mut self, side: usize) {
        let (board, own, enemy) = (&self.board, &self.attacks[side], &self.attacks[1 - side]);
        let found = &mut self.sides[side];
        let undefended = enemy.any & !own.any & !(own.guarded & enemy.by_role[KING]);
        let outnumbered =
            enemy.any & enemy.outnumbers(own) & (enemy.by_role[PAWN] | !own.by_role[PAWN]);
        let holds = !enemy.any | own.times[1] & !enemy.times[1];
        for role in PAWN..KING {
            let by_lower = enemy.below(role);
            found.threatened |= board.pieces(side, role) & (undefended | by_lower | outnumbered);
            found.safe[role] = !board.sides[side] & !by_lower & holds;
        }
        found.safe[KING] = !board.sides[side] & !enemy.guarded;

        let mut left = found.threatened;
        for place in 0..2 {
            let Some(role) = board.highest(left).checked_sub(1) else { break };
            let alike = left & board.roles[role];
            // Of two equal pieces the undefended one comes first, and otherwise the further one.
            let Some(square) = (alike & undefended).last().or(alike.last()) else { break };
            let kind = if undefended.contains(square) {
                0
            } else if enemy.below(role).contains(square) {
                [1, 2, 2, 3][enemy.least(square) - 1]
            } else {
                4
            };
            found.threats[place] = 1 + role * 5 + kind;
            if place == 0 {
                found.most_threatened = square.into();
            }
            left.discard(square);
        }
    }

    #[inline(always)]
    fn find_pawn_checks(&mut self, side: usize) {
        let (own, enemy) = (&self.attacks[side], &self.attacks[1 - side]);
        let moves = own.pushes | own.by_role[PAWN] & self.board.sides[1 - side];
        let checks = moves & pawn_attacks(1 - side, self.board.pieces(1 - side, KING));
        if checks.any() {
            let flights = self.flights(1 - side).count();
            let is_safe = (checks & own.any & !enemy.times[1]).any();
            let safe = [Check::Unanswerable, Check::OneFlight, Check::ManyFlights][flights.min(2)];
            self.sides[side].best_check = if is_safe { safe } else { Check::Capturable };
        }
    }

    #[inline(always)]
    fn find_options<const ROLE: usize>(&mut self, side: usize) {
        let (board, enemy) = (&self.board, &self.attacks[1 - side]);
        let pieces = board.pieces(side, ROLE);
        if pieces.is_empty() {
            return;
        }
        let checking = piece_attacks(ROLE, board.kings[1 - side], board.occupied);
        // A fork's targets are higher pieces, and undefended ones that could not capture back.
        let higher = if ROLE == QUEEN { KING } else { ROOK.max(ROLE + 1) };
        let loose = board.at_least[KNIGHT] & !board.roles[ROLE] & !enemy.any;
        let targets = (board.at_least[higher] | loose) & board.sides[1 - side] & !board.roles[KING];
        let (mut once, mut twice, mut queen) = (Bitboard::EMPTY, Bitboard::EMPTY, Bitboard::EMPTY);
        for target in targets {
            let from = piece_attacks(ROLE, target, board.occupied);
            twice |= once & from;
            once |= from;
            queen |= if board.roles[QUEEN].contains(target) { from } else { Bitboard::EMPTY };
        }
        let forks = [twice | once & checking, once & checking, queen & checking];

        for square in pieces {
            let moves = self.reach[square as usize] & !self.board.sides[side];
            let safe = moves & self.sides[side].safe[ROLE];
            let fork = u8::from((safe & forks[0]).any())
                + u8::from((safe & forks[1]).any())
                + u8::from((safe & forks[2]).any());
            let check = self.best_check::<ROLE>(side, square, moves & checking);
            self.options[square as usize] = (check, fork);
            let found = &mut self.sides[side];
            found.best_check = found.best_check.max(check);
            found.best_fork = found.best_fork.max(fork.into());
        }
    }

    /// The best of a piece's checks, which it would give from the squares of `checks`.
    #[inline(always)]
    fn best_check<const ROLE: usize>(
        &mut self,
        side: usize,
        from: Square,
        checks: Bitboard,
    ) -> Check {
        let (board, own, enemy) = (&self.board, &self.attacks[side], &self.attacks[1 - side]);
        let king = board.kings[1 - side];
        let mut best = if checks.any() { Check::Capturable } else { Check::None };
        for to in checks & !enemy.times[1] {
            let still_guarded = own.guarded & (own.times[1] | !self.reach[from as usize]);
            let newly_guarded = piece_attacks(ROLE, to, board.occupied.without(king).without(from));
            let open = attacks::king_attacks(king).without(to) & !board.sides[1 - side];
            let flights = (open & !still_guarded & !newly_guarded).count();
            // A piece on the line of the check would be behind the checking one.
            let officers = board.sides[1 - side] & !board.roles[PAWN] & !attacks::ray(to, king);
            let blockers = (officers.without(king).into_iter())
                .fold(enemy.pushes, |all, officer| all | self.reach[officer as usize]);
            let is_blockable = (attacks::between(to, king) & blockers).any();
            let is_supported = own.times[1].contains(to);
            let is_capturable =
                enemy.any.contains(to) && !(is_supported && enemy.by_role[KING].contains(to));
            if flights == 0 && !is_blockable {
                self.sides[side].mating.add(to);
            }
            best = best.max(match (is_capturable, flights, is_blockable) {
                (true, 0, false) if is_supported => Check::OnlyExchangeable,
                (true, 0, false) => Check::OnlyCapturable,
                (true, ..) => Check::Capturable,
                (false, 0, false) => Check::Unanswerable,
                (false, 0, true) => Check::OnlyBlock,
                (false, 1, false) => Check::OneFlight,
                (false, 1, true) => Check::OneFlightOrBlock,
                (false, ..) => Check::ManyFlights,
            });
        }
        best
    }

    /// The squares that a side's king could step to.
    #[inline(always)]
    pub fn flights(&self, side: usize) -> Bitboard {
        attacks::king_attacks(self.board.kings[side]) & self.sides[side].safe[KING]
    }

    #[inline(always)]
    pub fn is_in_check(&self, side: usize) -> bool {
        self.attacks[1 - side].guarded.contains(self.board.kings[side])
    }

    /// The attacked pieces and the mating squares that a side has no guard to spare for.
    #[inline(always)]
    pub fn duties(&self, side: usize) -> Bitboard {
        let (own, enemy) = (&self.attacks[side], &self.attacks[1 - side]);
        let attacked = self.board.sides[side] & !self.board.roles[KING] & enemy.any;
        (attacked | self.sides[1 - side].mating) & !own.outnumbers(enemy)
    }

    /// The highest of some of a side's [`Self::duties`], where mate comes above the queen, and whether
    /// there are several. It is 0 for none.
    #[inline(always)]
    pub fn duty(&self, side: usize, duties: Bitboard) -> usize {
        let guards_mate = (duties & self.sides[1 - side].mating).any();
        let highest = if guards_mate { 1 + KING } else { self.board.highest(duties) };
        (2 * highest + usize::from(duties.more_than_one())).saturating_sub(1)
    }

    /// 0 if a side's piece is not attacked, 1 if it is attacked, and 2 if it is threatened.
    #[inline(always)]
    pub fn danger(&self, side: usize, square: Square) -> usize {
        bit(self.attacks[1 - side].any, square) + bit(self.sides[side].threatened, square)
    }

    /// What the piece of a side and role on `square` attacks.
    #[inline(always)]
    pub fn reach(&self, side: usize, role: usize, square: Square) -> Bitboard {
        if role == PAWN {
            pawn_attacks(side, square.into()) & self.attacks[side].by_role[PAWN]
        } else {
            self.reach[square as usize]
        }
    }
}
