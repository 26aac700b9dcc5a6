#include "tuner/search/correction.h"

#include <Eigen/Cholesky>
#include <map>
#include <numeric>
#include <random>

namespace gemmsmith::tuner {
namespace {

using Matrix = Eigen::MatrixXd;
using Vector = Eigen::VectorXd;

/// The prior variance of each weight that is a recipe's own.
constexpr double kOwnVariance = 0.03 * 0.03;
/// Weights and offsets are solved for alternately, this many times.
constexpr int kSweeps = 12;

Vector to_vector(const Features& features) {
  return Eigen::Map<const Eigen::VectorXf>(features.data(), kFeatures).cast<double>();
}

/// A trait's place among the shared weights.
struct Slot {
  int start, size;
};

struct RecipeFit {
  std::vector<Slot> slots;
  /// The shrinkage matrix: the weight of its traits' prediction against its own observations. Empty without
  /// any.
  Matrix shrinkage;
  Vector evidence;  ///< The precision-weighted sum of features times error.
  Vector mean = Vector::Zero(kFeatures);

  /// The sum of its traits' parts, for each column of shared weights.
  [[nodiscard]] Matrix inherited(const Matrix& shared) const {
    Matrix sum = Matrix::Zero(kFeatures, shared.cols());
    for (const Slot& slot : slots) sum.topRows(slot.size) += shared.middleRows(slot.start, slot.size);
    return sum;
  }
};

/// Each recipe's own part is integrated out, which leaves one linear system, in the traits' weights alone.
class Fit {
 public:
  Fit(const std::vector<std::vector<Trait>>& recipes, const std::vector<Observation>& observations)
      : observations_(observations), recipes_(recipes.size()) {
    const Vector prior = place_traits(recipes);
    weigh_observations();
    factor(prior);
    for (int sweep = 0; sweep < kSweeps; ++sweep) solve(offsets());
  }

  std::vector<Weights> weights() {
    const Matrix shared_draws = posterior_.matrixU().solve(noise(posterior_.rows()));
    std::vector<Weights> all(recipes_.size());
    for (size_t i = 0; i < all.size(); ++i) {
      const RecipeFit& recipe = recipes_[i];
      Matrix draws = recipe.inherited(shared_draws);
      Matrix own = std::sqrt(kOwnVariance) * noise(kFeatures);
      if (recipe.shrinkage.size() != 0) {
        draws = recipe.shrinkage * draws;
        own = Matrix(Eigen::LLT<Matrix>(recipe.shrinkage).matrixL()) * own;
      }
      const Matrix mean = recipe.shrinkage.size() != 0 ? Matrix(recipe.mean) : recipe.inherited(shared_);
      for (int feature = 0; feature < kFeatures; ++feature) {
        all[i].mean[feature] = static_cast<float>(mean(feature, 0));
        for (int draw = 0; draw < kDraws; ++draw) {
          all[i].deviations[feature][draw] = static_cast<float>(draws(feature, draw) + own(feature, draw));
        }
      }
    }
    return all;
  }

 private:
  /// Returns the prior precision of each shared weight.
  Vector place_traits(const std::vector<std::vector<Trait>>& recipes) {
    std::map<std::string, Slot> slots;
    std::vector<double> prior;
    for (size_t i = 0; i < recipes.size(); ++i) {
      for (const Trait& trait : recipes[i]) {
        const auto [entry, added] =
            slots.try_emplace(trait.name, Slot{static_cast<int>(prior.size()), trait.features});
        if (added) prior.insert(prior.end(), trait.features, 1 / (trait.prior * trait.prior));
        recipes_[i].slots.push_back(entry->second);
      }
    }
    return Eigen::Map<Vector>(prior.data(), static_cast<Eigen::Index>(prior.size()));
  }

  void weigh_observations() {
    const Matrix identity = Matrix::Identity(kFeatures, kFeatures);
    std::map<int, Matrix> precision;
    for (const Observation& observation : observations_) {
      features_.push_back(to_vector(observation.features));
      Matrix& sum = precision.try_emplace(observation.recipe, identity).first->second;
      sum.noalias() += kOwnVariance * observation.precision * features_.back() * features_.back().transpose();
      shapes_ = std::max(shapes_, observation.shape + 1);
    }
    for (const auto& [recipe, sum] : precision) {
      recipes_[recipe].shrinkage = Eigen::LLT<Matrix>(sum).solve(identity);
      observed_.push_back(&recipes_[recipe]);
    }
  }

  void factor(const Vector& prior) {
    Matrix precision = prior.asDiagonal();
    for (const RecipeFit* recipe : observed_) {
      const Matrix gained = (Matrix::Identity(kFeatures, kFeatures) - recipe->shrinkage) / kOwnVariance;
      for (const Slot& row : recipe->slots) {
        for (const Slot& column : recipe->slots) {
          precision.block(row.start, column.start, row.size, column.size) +=
              gained.topLeftCorner(row.size, column.size);
        }
      }
    }
    posterior_.compute(precision);
  }

  /// All zero before the first solve, so that what shapes have in common goes to the weights.
  [[nodiscard]] std::vector<double> offsets() const {
    std::vector<double> sum(shapes_), precision(shapes_, kOffsetPrecision);
    if (shared_.size() == 0) return sum;
    for (size_t i = 0; i < observations_.size(); ++i) {
      const Observation& seen = observations_[i];
      sum[seen.shape] += seen.precision * (seen.error - recipes_[seen.recipe].mean.dot(features_[i]));
      precision[seen.shape] += seen.precision;
    }
    for (int shape = 0; shape < shapes_; ++shape) sum[shape] /= precision[shape];
    return sum;
  }

  void solve(const std::vector<double>& offsets) {
    for (RecipeFit* recipe : observed_) recipe->evidence = Vector::Zero(kFeatures);
    for (size_t i = 0; i < observations_.size(); ++i) {
      const Observation& seen = observations_[i];
      recipes_[seen.recipe].evidence += seen.precision * (seen.error - offsets[seen.shape]) * features_[i];
    }
    Matrix evidence = Matrix::Zero(posterior_.rows(), 1);
    for (const RecipeFit* recipe : observed_) {
      const Vector passed_up = recipe->shrinkage * recipe->evidence;
      for (const Slot& slot : recipe->slots)
        evidence.middleRows(slot.start, slot.size) += passed_up.head(slot.size);
    }
    shared_ = posterior_.solve(evidence);
    for (RecipeFit* recipe : observed_) {
      recipe->mean = recipe->shrinkage * Vector(recipe->inherited(shared_) + kOwnVariance * recipe->evidence);
    }
  }

  /// Standard normal draws, in opposite pairs so that they average to zero.
  Matrix noise(Eigen::Index rows) {
    Matrix draws(rows, kDraws);
    for (Eigen::Index row = 0; row < rows; ++row) {
      for (int draw = 0; draw < kDraws; draw += 2) {
        draws(row, draw) = normal_(random_);
        draws(row, draw + 1) = -draws(row, draw);
      }
    }
    return draws;
  }

  const std::vector<Observation>& observations_;
  std::vector<Vector> features_;
  int shapes_ = 0;
  std::vector<RecipeFit> recipes_;
  std::vector<RecipeFit*> observed_;
  Eigen::LLT<Matrix> posterior_;
  Matrix shared_;
  std::mt19937_64 random_{observations_.size()};
  std::normal_distribution<double> normal_;
};

}  // namespace

float Weights::predict(const Features& features) const {
  return std::inner_product(mean.begin(), mean.end(), features.begin(), 0.0F);
}

Draws Weights::scatter(const Features& features) const {
  Draws draws{};
  for (int feature = 0; feature < kFeatures; ++feature) {
    for (int draw = 0; draw < kDraws; ++draw) draws[draw] += features[feature] * deviations[feature][draw];
  }
  return draws;
}

std::vector<Weights> fit_correction(const std::vector<std::vector<Trait>>& recipes,
                                    const std::vector<Observation>& observations) {
  return Fit(recipes, observations).weights();
}

}  // namespace gemmsmith::tuner
