// The epilogue's part for scales, an activation and a second output.
#pragma once

/// Extends PlainRows, whose `skip` and `store` it replaces.
template <int kRows = 1>
class OutputRows : public PlainRows<kRows> {
 public:
  using Values = Vector<Scalar, kRows>;

  DEVICE OutputRows(const KernelArgs& args, Epilogue epilogue, MemberRow at)
      : PlainRows<kRows>(args, epilogue, at) {
    if (AUX) aux_ = member_of<Out>(aux_of(args), at.member) + at.row;
#pragma unroll
    for (int i = 0; i < kRows; ++i) of_row_[i] = epilogue.of_row(args, {at.member, at.row + i});
  }

  DEVICE void skip(i64 columns) {
    PlainRows<kRows>::skip(columns);
    skipped_ += columns;
  }

  DEVICE void store(i64 column, const Vector<Acc, kRows>& sums, const Values& addend) const {
    const Values values = finish(column, sums, addend);
    this->write(column, narrowed<kRows>([&](int i) { return activate(values.at[i]); }));
  }

  /// For swiglu, in place of `store`. These rows are gates, and `up` has those m / 2 further down.
  DEVICE void store_gated(i64 column, const Vector<Acc, kRows>& sums, const OutputRows& up,
                          const Vector<Acc, kRows>& sums_of_up) const {
    const Values gates = finish(column, sums, this->bias()),
                 values = up.finish(column, sums_of_up, up.bias());
    this->write(column, narrowed<kRows>([&](int i) { return activate(gates.at[i]) * values.at[i]; }));
  }

 private:
  /// The values before the activation, which the second output keeps.
  DEVICE Values finish(i64 column, const Vector<Acc, kRows>& sums, const Values& addend) const {
    const float of_column = this->epilogue_.scale_of_column(this->args_, skipped_ + column);
    const Values values = vector_of<kRows>(
        [&](int i) { return of_row_[i].finish(Epilogue::scaled(sums.at[i], of_column), addend.at[i]); });
    if constexpr (AUX) {
      Out* to = aux_ + (skipped_ + column) * aux_of(this->args_).ld;
      const Vector<Out, kRows> kept = narrowed<kRows>([&](int i) { return values.at[i]; });
      if (reinterpret_cast<u64>(to) % sizeof kept == 0) {
        store_global(to, kept);
      } else {
#pragma unroll
        for (int i = 0; i < kRows; ++i) to[i] = kept.at[i];
      }
    }
    return values;
  }

  Epilogue of_row_[kRows];
  Out* aux_ = nullptr;
  i64 skipped_ = 0;
};
