// A measurement, its uncertainties and its predictions.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "pdfreweight/execution.hpp"

namespace pdfreweight {

/// The correlated uncertainties of consecutive points, such as those of one of several joined tables.
struct ErrorBlock {
  Index n_points = 0;
  SharedMatrix correlated;     ///< n_points x sources.size()
  std::vector<Index> sources;  ///< ascending: the index of each column in Errors::source_names
  SharedMatrix covariance;     ///< n_points x n_points, or empty
};

/// The covariance of the data is the sum of the non-empty terms (paper 1, Eq. 53):
///
///     C = diag(uncorrelated^2) + correlated correlated^T + covariance
struct Errors {
  Vector uncorrelated;      ///< absolute; a point with an infinite uncertainty is excluded
  SharedMatrix correlated;  ///< points x systematics: the absolute shift of the data for one sigma
  SharedMatrix covariance;  ///< points x points

  /// Systematics with the same name in several data sets share one nuisance parameter. Unnamed ones are never
  /// shared.
  std::vector<std::string> source_names;

  /// Whether each systematic scales with the central prediction instead of the data, to avoid d'Agostini's
  /// bias.
  std::vector<bool> multiplicative;

  /// Project out the singular and negative modes of the joint covariance of all data sets, which includes
  /// their shared systematics, instead of throwing InputError.
  bool project = false;

  /// Replaces `correlated` and `covariance`, which are zero outside these blocks. The blocks cover all points
  /// in order, `source_names` has an entry for each systematic, and each systematic is in some block.
  std::vector<ErrorBlock> blocks = {};
};

/// The first (row, column), in row-major order, at which a square matrix is not symmetric or not finite.
/// Transposed entries may differ by 2e-5 sqrt(C_ii C_jj), as two roundings to six digits would.
PDFREWEIGHT_API std::optional<std::pair<Index, Index>> find_asymmetry(const MatrixView& matrix,
                                                                      const Execution& execution = {});

/// Copies share their arrays.
///
/// Functions that take several data sets throw InputError if two of them share most points of the smaller
/// one, or share any point and have the same non-empty `origin`. Points are equal if their value, total
/// uncertainty and central prediction are. Points whose value equals their central prediction (Asimov
/// pseudodata) are exempt.
class PDFREWEIGHT_API Dataset {
 public:
  /// The maximum point count for a dense covariance, whose factor then takes 7 GB.
  static constexpr Index max_dense_points = 30000;

  /// `predictions` is members x points. The data set's chi2 is multiplied by `weight`. `origin` identifies
  /// the table that the points were read from, such as by its path.
  Dataset(std::string name, Vector values, SharedMatrix predictions, Errors errors, double weight = 1,
          const Execution& execution = {}, std::string origin = {});

  const std::string& name() const { return data_->name; }
  const std::string& origin() const { return data_->origin; }
  Index n_points() const { return data_->values.size(); }

  /// The number of points with a finite uncertainty. Only these contribute to chi2.
  Index n_data() const { return data_->n_data; }

  Index n_sources() const { return Index(data_->errors.source_names.size()); }
  const Vector& values() const { return data_->values; }
  const SharedMatrix& predictions() const { return predictions_; }
  double weight() const { return weight_; }

  /// With `uncorrelated` filled for each point, and `source_names` and `multiplicative` for each systematic.
  const Errors& errors() const { return data_->errors; }

  /// Each point's variance from the correlated systematics, before multiplicative scaling.
  const Vector& correlated_variance() const { return data_->correlated_variance; }

  /// The total variance of a point, before multiplicative scaling.
  double compute_variance(Index point) const;

  /// A data set for each of Errors::blocks, or a copy of this one if there are none.
  std::vector<Dataset> split_blocks() const;

  /// Copies with other predictions, or with another weight.
  Dataset with_predictions(SharedMatrix predictions) const;
  Dataset with_weight(double weight) const;

  /// The description of the data set in error messages.
  std::string label() const;

 private:
  struct Measurement {
    std::string name, origin;
    Vector values;
    Errors errors;
    Vector correlated_variance;
    Index n_data = 0;
    Vector matrix_variance = {};  ///< the diagonal of the covariance term, or empty
    std::vector<std::shared_ptr<const Measurement>> blocks = {};
    std::optional<Index> first_point = {};  ///< if this is a block of another data set
  };

  Dataset(std::shared_ptr<const Measurement> data, SharedMatrix predictions, double weight)
      : data_(std::move(data)), predictions_(std::move(predictions)), weight_(weight) {}

  void check_errors(Measurement& data, const Execution& execution) const;
  void build_blocks(Measurement& data, const Execution& execution) const;
  void check_source_lists(Errors& errors, Index source_count) const;
  void check_weight() const;
  void check_predictions(const Execution& execution) const;
  void check_systematics(Measurement& data, const Execution& execution) const;
  void check_covariance(const Execution& execution) const;
  void check_uncorrelated(Vector& uncorrelated) const;

  std::shared_ptr<const Measurement> data_;
  SharedMatrix predictions_;
  double weight_;
};

/// Throws InputError if two data sets overlap, by the rule documented at Dataset. Rounded points of different
/// experiments may coincide, which is why a few shared points pass unless the origin is the same.
PDFREWEIGHT_API void check_counted_once(const std::vector<Dataset>& datasets);

}  // namespace pdfreweight
