// The chi2 of all data sets, reduced in one pass to a problem whose size does not depend on the data.
#pragma once

#include <algorithm>

#include "data/elimination_tree.hpp"
#include "data/joint_group.hpp"
#include "data/quadratic_form.hpp"
#include "data/whitening.hpp"
#include "pdfreweight/data_fit.hpp"

namespace pdfreweight {

/// A model with prediction - data = X v. The short vector v may depend nonlinearly on the fit parameters.
struct Design {
  /// Writes X^T for the points of `data` from index `first` on. Called from several threads.
  std::function<void(const Dataset& data, Index first, MatrixSpan columns)> fill = [](auto&&...) {};

  /// For each column, the chi2 scale to which its rounding errors are compared.
  Vector chi2_scale = {};
};

/// With the nuisance parameters s at their minimum for each v,
///
///     chi2(v) = sum over data sets of weight (|base^-1/2 (X v - beta s)|^2 + its fraction of s^2) = |F v|^2
///
/// A block is a data set, or one of its Errors::blocks. A systematic is local if it belongs to one block, and
/// shared otherwise. Each block's local nuisance parameters are eliminated first, at a cost of points x (its
/// systematics + columns)^2, and the shared ones along an EliminationTree. The data sets must outlive the
/// object.
///
/// Blocks whose base is singular and that have shared systematics are solved together, as a JointGroup.
class Likelihood {
 public:
  Likelihood(const std::vector<Dataset>& datasets, const Design& design, const Execution& execution);

  /// F
  const Matrix& factor() const { return factor_; }

  /// Excludes the points with an infinite uncertainty and the modes that were projected out.
  Index n_points() const;

  /// Whether it holds a factor of points x points.
  bool has_dense_factor() const {
    return !groups_.empty() || std::any_of(blocks_.begin(), blocks_.end(),
                                           [](const Block& block) { return block.whitening.is_dense(); });
  }

  /// The matrix R with s = R v. Its rows are the nuisance parameters that belong to one data set, for each
  /// data set, then those of several.
  const Matrix& nuisance_response() const { return nuisance_response_; }

  /// The variance of each s at fixed v.
  const Vector& nuisance_variance() const { return nuisance_variance_; }

  /// Fills only `names` and `shared`.
  Nuisances build_nuisances() const;

  /// Compares a data set with `predictions_after`, which correspond to `v_after`, and with member 0.
  DatasetFit describe_fit(std::size_t dataset, Vector predictions_after, const Vector& v_before,
                          const Vector& v_after, const Execution& execution) const;

  /// The part of a data set's chi2 in describe_fit() that is the penalty s^2 of nuisance parameters.
  double compute_nuisance_penalty(std::size_t dataset, const Vector& v) const;

  /// For each data set, in an unspecified order, calls `visitor` with its index, and F and the effective
  /// point count of all other data sets. It takes at most O(log(data sets)) passes over the data.
  using LeftOutVisitor = std::function<void(std::size_t dataset, const Matrix& factor, Index n_points)>;
  void for_each_left_out(const Design& design, const LeftOutVisitor& visitor,
                         const Execution& execution) const;

  // The following take arbitrary residuals of the concatenated points of all data sets. C^-1 includes the
  // data sets' weights.

  /// Returns the chi2 of each row of `predictions`.
  Vector compute_chi2(const MatrixView& predictions, const VectorView& data,
                      const Execution& execution) const;

  /// Multiplies each row by C^-1.
  Matrix apply_precision(Matrix rows, const Execution& execution) const;

  /// The diagonal of C^-1.
  Vector compute_precision_diagonal(const Execution& execution) const;

  /// The diagonal block of C^-1 for one data set. It is empty for a data set with Errors::blocks, and for a
  /// member of a group.
  Matrix compute_precision_block(std::size_t dataset, const Execution& execution) const;

  /// Arrays with a column for each residual vector.
  struct Workspace {
    Matrix residuals, weighted;
    Vector chi2;
    Matrix systematics, shared, scratch;
    Matrix group_points = {}, group_modes = {}, latent = {};
  };
  Workspace allocate_workspace(Index count) const;

  /// Computes workspace.chi2 and, if `with_weighted`, workspace.weighted = C^-1 residuals. Overwrites the
  /// residuals. For a single column it allocates no memory.
  void solve_residuals(Workspace& workspace, bool with_weighted) const;

 private:
  struct Block {
    const Dataset* data;
    std::size_t dataset;
    std::vector<Index> order;         ///< indices of the systematics of `data`: local, then shared
    std::vector<Index> rows;          ///< their indices among all nuisance parameters
    std::vector<Index> shared;        ///< indices of the shared ones in shared_
    std::vector<Index> block_counts;  ///< for the shared ones: how many blocks of the data set have them
    Whitening whitening;
    Index first_point;  ///< among the points of all data sets
    Index n_projected_out;
    std::size_t front = 0;     ///< the index of a node whose variables include `shared`
    Matrix whitened = {};      ///< for a dense base: base^-1/2 (beta, X)
    Matrix local_factor = {};  ///< for a diagonal base: f^T f is the covariance of the local s

    /// For a member of a group: C^-1 r, and r - beta s with the shared s, as linear functions of v.
    const JointGroup* group = nullptr;
    Matrix weighted_residuals = {}, shifted_residuals = {};

    Index n_points() const { return data->n_data() - n_projected_out; }

    /// The number of local nuisance parameters in the block's form. It is zero for a dense base, which
    /// includes them.
    Index n_eliminated() const { return whitening.is_dense() ? 0 : whitening.n_local(); }
  };

  struct DatasetBlocks {
    const Dataset* data;
    std::size_t first_block, end_block;
    std::shared_ptr<const std::vector<Dataset>> parts = {};  ///< if it has Errors::blocks
  };

  /// A systematic of a data set. `shared_index` is -1 for a local one.
  struct Systematic {
    Index row, shared_index, block_count;
  };

  struct SharedSystematic {
    Index row = 0;  ///< among all nuisance parameters
    std::vector<std::size_t> datasets = {};
    Index block_count = 0;
  };

  /// The factors of a node of the tree that eliminates shared nuisance parameters.
  struct Front {
    Matrix slope;         ///< the eliminated s as a linear function of (-boundary, v)
    Matrix factor;        ///< f^T f is their covariance at fixed boundary and v
    Matrix joint_factor;  ///< f^T f is the covariance of (eliminated, boundary) at fixed v
  };

  template <class Form>
  struct Reduction;

  /// The local nuisance parameters as a linear function of (-shared nuisance parameters, v).
  struct Response {
    Matrix slope;
    Vector variance;
  };

  using Groups = std::vector<std::shared_ptr<const JointGroup>>;

  /// The groups' shared nuisance parameters are s = mean v + latent_map^T t, with standard normal t.
  struct Conditioning {
    Matrix mean, latent_map;
    Elimination latent;  ///< of -t
    Matrix factor;       ///< F
  };

  void arrange_systematics(const std::vector<Dataset>& datasets, const Execution& execution);
  void add_block(const Dataset& data, const std::vector<Systematic>& systematics, const Execution& execution);
  void build_tree();
  double compute_shared_prior(Index systematic, std::optional<std::size_t> excluded_dataset) const;

  template <class Form>
  bool reduce_datasets(const Design& design, const Execution& execution);
  template <class Form>
  void visit_left_out(Reduction<Form>& reduction, std::size_t index, Form outside,
                      const std::vector<Index>& boundary, const LeftOutVisitor& visitor) const;
  Matrix select_joint_factor(std::size_t front, const std::vector<Index>& systematics) const;
  void substitute_shared(Matrix& shared_response, const Execution& execution);
  void substitute_local(std::vector<Response>& local, const Matrix& shared_response);
  void set_local_nuisances(const Block& block, const MatrixView& response, const VectorView& variance);

  Matrix apply_block_precision(const Block& block, Matrix columns) const;
  Matrix compute_shared_correction(const Block& block, const Execution& execution) const;
  void solve_shared(Workspace& workspace) const;
  void solve_block(const Block& block, Index first, Workspace& workspace, bool with_weighted) const;
  /// `weighted` may alias `rows`.
  void solve_rows(const MatrixView& rows, const VectorView& offset, Vector* chi2, Matrix* weighted,
                  const Execution& execution) const;
  Vector compute_nuisance_values(const Block& block, const Vector& v) const;
  double compute_shared_penalty(const Block& block, const Vector& s) const;
  DatasetFit describe_block(const Block& block, Vector predictions_after, const Vector& v_before,
                            const Vector& v_after, const Execution& execution) const;

  void build_groups(const Design& design, const Execution& execution);
  std::shared_ptr<const JointGroup> build_group(const std::vector<std::size_t>& block_indices,
                                                const Vector& shared_prior, const Design& design,
                                                const Execution& execution) const;
  Groups build_groups_without(std::size_t excluded_dataset, const Vector& shared_prior, const Design& design,
                              const Execution& execution) const;
  static Conditioning condition_on_groups(const Groups& groups, const Matrix& other_factor,
                                          const Vector& shared_prior, const Execution& execution);
  Matrix reduce_groups(const Matrix& other_factor, const Execution& execution);
  double compute_member_penalty(const Block& block, const Vector& v) const;
  double compute_member_chi2(const Block& block, const Vector& v) const;
  void whiten_groups(Workspace& workspace) const;
  void weight_groups(Workspace& workspace) const;
  void fill_member_precisions(Vector& diagonal, const Execution& execution) const;

  /// The groups' shared systematics are the first of shared_, and the top of the tree eliminates them.
  Index n_pinned() const { return tree_.get_top().variables.size(); }

  std::vector<DatasetBlocks> datasets_;
  std::vector<Block> blocks_;
  Groups groups_;
  std::vector<SharedSystematic> shared_;
  EliminationTree tree_;
  std::vector<Front> fronts_;  ///< for each node; the top has only `joint_factor`
  Index n_nuisances_ = 0;
  Index n_unshared_ = 0;  ///< the number of nuisance parameters that belong to one data set
  bool needs_qr_ = false;
  Matrix factor_, nuisance_response_;
  Matrix latent_factor_;   ///< f^T f is the covariance of t at fixed v
  Matrix pinned_columns_;  ///< of the factor of the blocks outside the groups
  Vector nuisance_variance_, shared_prior_;
};

}  // namespace pdfreweight
