#include "fit/model.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "data/stacked.hpp"
#include "members/checks.hpp"
#include "members/deviations.hpp"
#include "numerics/factors.hpp"
#include "support/message.hpp"

namespace pdfreweight {
namespace {

/// The least-squares polynomial, of degree two at most, through rows of `values` at the nodes t.
Matrix fit_polynomial(const Vector& t, const MatrixView& values, const std::string& name) {
  Matrix powers(t.size(), std::min<Index>(3, t.size()));
  for (Index p = 0; p < powers.cols(); ++p) powers.col(p) = t.array().pow(double(p));
  Matrix root = compute_gram(powers), coefficients = multiply_transposed(powers, values);
  if (factorise_cholesky(root, 1e-10))
    throw_input_error("the nodes of the parameter '", name, "' must differ from each other");
  solve_transposed(root, coefficients);
  solve_triangular(root, coefficients);
  coefficients.conservativeResizeLike(Matrix::Zero(3, values.cols()));
  return coefficients;
}

/// The change of the member coefficients per `step`: the slope between the two variation members. Their
/// second difference with member 0 is dominated by an offset between separate fits, and as a quadratic term
/// it would give chi2 spurious local minima.
Matrix compute_member_slopes(const Parameter& parameter, double step, Index n_members) {
  const double distance = (parameter.nodes[1] - parameter.nodes[0]) / step;
  if (distance == 0 || (parameter.nodes.array() == parameter.value).any())
    throw_input_error("the nodes of the parameter '", parameter.name, "' must differ from each other");
  Matrix slopes = Matrix::Zero(1, n_members);
  slopes(0, parameter.members[0]) = -1 / distance;
  slopes(0, parameter.members[1]) = 1 / distance;
  return slopes;
}

void check_parameter(const Parameter& parameter, const MemberLayout& layout, Index n_points,
                     bool has_callback) {
  const std::string label = "the parameter '" + parameter.name + "'";
  const Index n_nodes = parameter.nodes.size(), n_templates = parameter.templates.rows();
  if (!std::isfinite(parameter.value + parameter.step + parameter.prior_mean) || !parameter.nodes.allFinite())
    throw_input_error(label, " has a value that is not finite");
  if (!(parameter.prior_sigma.value_or(1) > 0))
    throw_input_error(label, " needs a positive width for its prior");
  if (n_templates > 0 && (n_templates != n_nodes || n_nodes < 2 || parameter.templates.cols() != n_points ||
                          !parameter.members.empty())) {
    throw_input_error(label, " needs at least two templates, one for each of its ", n_nodes,
                      " nodes, with all ", n_points, " points");
  }
  check_finite(parameter.templates, label, "template");
  const auto is_variation = [&](Index member) {
    return member > layout.n_core() && member < layout.n_members();
  };
  if (!parameter.members.empty() &&
      (parameter.members.size() != 2 || n_nodes != 2 || !is_variation(parameter.members[0]) ||
       !is_variation(parameter.members[1]) || parameter.members[0] == parameter.members[1])) {
    throw_input_error(label, " needs two of the set's variation members, and the value of each");
  }
  if (n_templates == 0 && parameter.members.empty() && !has_callback)
    throw_input_error(label, " has no templates, members or model, so no prediction depends on it");
}

/// Each parameter overwrites its members in the new set, so two parameters must not share a member.
void check_members_differ(const std::vector<Parameter>& parameters) {
  std::set<Index> used_members;
  for (const Parameter& parameter : parameters) {
    for (const Index member : parameter.members) {
      if (!used_members.insert(member).second)
        throw_input_error("the parameter '", parameter.name, "' shares member ", member,
                          " with another parameter; give each parameter separate members");
    }
  }
}

}  // namespace

Model::Model(const Prior& prior, const Expansion& expansion, const std::vector<Dataset>& datasets,
             const ProfileOptions& options)
    : expansion_(expansion), options_(options), layout_(prior.layout()), steps_(options.parameters.size()) {
  if (options.central_model && options.exact_model)
    throw_input_error("give the parameters to the exact model, or use a central one, but not both");
  Index n_used = parameters().empty() ? 1 + prior.n_fitted() : layout_.n_members();
  for (const Dataset& data : datasets) n_used = std::min(n_used, data.predictions().rows());
  for (const Parameter& parameter : parameters()) {
    check_parameter(parameter, prior.layout(), count_points(datasets),
                    options.central_model || options.exact_model);
    const Vector offsets = parameter.nodes.array() - parameter.value;
    const double step = steps_[Index(responses_.size())] =
        parameter.step != 0 || offsets.size() == 0 ? std::abs(parameter.step) : offsets.cwiseAbs().maxCoeff();
    if (step == 0)
      throw_input_error("the parameter '", parameter.name,
                        "' needs a step: approximately its expected uncertainty");

    Matrix response;
    if (!parameter.members.empty()) {
      response = compute_member_slopes(parameter, step, layout_.n_members());
      n_used = layout_.n_members();
    } else if (parameter.templates.rows() > 0) {
      const Matrix polynomial = fit_polynomial(offsets / step, parameter.templates, parameter.name);
      response = polynomial.bottomRows(2);
      if (parameter.relative) response.array().rowwise() /= polynomial.row(0).array();
      if (!response.allFinite())
        throw_input_error("a template of '", parameter.name, "' is zero, so it cannot be relative");
    }
    responses_.push_back(response);
  }
  check_members_differ(parameters());
  for (const Dataset& data : datasets) {
    if (data.predictions().rows() < n_used)
      throw_input_error(data.label(), " needs predictions for the variation members too");
  }
  predictions_ = stack_predictions(datasets, n_used);
}

Vector Model::compute_parameter_values(const VectorView& x) const {
  Vector values = x.tail(steps_.size()).cwiseProduct(steps_);
  for (Index j = 0; j < values.size(); ++j) values[j] += parameters()[j].value;
  return values;
}

Matrix Model::compute_coefficients(const MatrixView& x) const {
  Matrix rows = Matrix::Zero(x.rows(), layout_.n_members());
  for (Index i = 0; i < x.rows(); ++i) {
    expansion_.write_coefficients(x.row(i).head(expansion_.size()), &rows(i, 0));
    for (Index j = 0; j < steps_.size(); ++j) {
      if (!parameters()[j].members.empty()) rows.row(i) += x(i, expansion_.size() + j) * responses_[j];
    }
  }
  return rows;
}

void Model::apply_templates(const MatrixView& x, Matrix& predictions) const {
  for (Index j = 0; j < steps_.size(); ++j) {
    for (Index i = 0; i < x.rows() && parameters()[j].templates.rows() > 0; ++i) {
      const double t = x(i, expansion_.size() + j);
      const auto change = t * (responses_[j].row(0) + t * responses_[j].row(1));
      if (parameters()[j].relative) {
        predictions.row(i) += predictions.row(i).cwiseProduct(change);
      } else {
        predictions.row(i) += change;
      }
    }
  }
}

void Model::apply_callback(const MatrixView& values, Matrix& predictions) const {
  Vector central;
  for (Index i = 0; i < values.rows(); ++i) {
    // Reuses `central` for consecutive rows with equal parameter values.
    if (i == 0 || values.row(i) != values.row(i - 1)) central = options_.central_model(values.row(i));
    if (central.size() != predictions.cols())
      throw_input_error("the model returned ", central.size(), " predictions for ", predictions.cols(),
                        " points");
    predictions.row(i) += central.transpose() - predictions_.row(0);
  }
}

Matrix Model::call_exact_model(const MatrixView& coefficients, const MatrixView& values) const {
  Matrix predictions = options_.exact_model(coefficients, values);
  if (predictions.rows() != values.rows() || predictions.cols() != predictions_.cols()) {
    throw_input_error("the model returned predictions of the shape (", predictions.rows(), ", ",
                      predictions.cols(), ") instead of (", values.rows(), ", ", predictions_.cols(), ")");
  }
  return predictions;
}

Matrix Model::predict(const MatrixView& x, bool use_exact_model, const Execution& execution) const {
  return predict_combinations(compute_coefficients(x), x, use_exact_model, execution);
}

Matrix Model::compute_member_deviations(const Vector& x, bool use_exact_model,
                                        const Execution& execution) const {
  const Index n_rows = std::min(1 + layout_.n_core(), predictions_.rows());
  Matrix points = x.transpose().replicate(n_rows, 1);
  points.leftCols(expansion_.size()).setZero();
  Matrix coefficients = compute_coefficients(points) + Matrix::Identity(n_rows, layout_.n_members());
  coefficients.col(0).array() -= 1;
  const Matrix predictions = predict_combinations(coefficients, points, use_exact_model, execution);
  check_finite(predictions, "the model's output");
  return compute_deviations(layout_.leading(n_rows), predictions);
}

Matrix Model::predict_combinations(const MatrixView& coefficients, const MatrixView& x, bool use_exact_model,
                                   const Execution& execution) const {
  Matrix values(x.rows(), steps_.size()), predictions;
  for (Index i = 0; i < x.rows(); ++i) values.row(i) = compute_parameter_values(x.row(i));
  if (use_exact_model) {
    predictions = call_exact_model(coefficients, values);
  } else {
    predictions = multiply_matrices(coefficients.leftCols(predictions_.rows()), predictions_, execution);
    if (options_.central_model) apply_callback(values, predictions);
    if (options_.exact_model && steps_.size() > 0) {
      // The parameter dependence is taken from the exact model at the central member.
      Matrix central = Matrix::Zero(x.rows(), layout_.n_members());
      central.col(0).setOnes();
      predictions += call_exact_model(central, values).rowwise() - predictions_.row(0);
    }
  }
  apply_templates(x, predictions);
  return predictions;
}

}  // namespace pdfreweight
